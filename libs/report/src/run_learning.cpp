#include <algorithm>
#include <array>
#include <utility>

#include "run_sections.hpp"

namespace inlier::report {
namespace {

struct Topic {
  std::string_view tag;
  std::string_view title;
};

constexpr std::array<Topic, 5> kDetails = {{
    {"train/critic_loss", "Critic loss"},
    {"train/actor_loss", "Actor loss"},
    {"train/ent_coef", "Entropy weight"},
    {"dynamics/loss", "World model: training loss"},
    {"dynamics/validation_error", "World model: validation error"},
}};

// Null where the curve is absent or has no point yet.
const Curve* curve_of(const RunReport& run, std::string_view tag) {
  const Curve* curve = run.metrics.find(tag);
  return curve != nullptr && !curve->steps.empty() ? curve : nullptr;
}

void draw(Chart& chart, const Curve& curve, Style style) {
  const Chart::Values steps(curve.steps.begin(), curve.steps.end());
  chart.line(steps, curve.values, style);
  style.width = 2.6;
  if (steps.size() <= 30) chart.scatter(steps, curve.values, std::move(style));
}

Axis step_axis(std::string unit) {
  return {.label = std::move(unit), .ticks = Ticks::whole, .low = 0};
}

std::vector<Figure> main_figures(const RunReport& run) {
  std::vector<Figure> figures;
  const Curve* explored = curve_of(run, "rollout/ep_rew_mean");
  const Curve* evaluated = curve_of(run, "eval/mean_reward");
  if (explored != nullptr || evaluated != nullptr) {
    Chart chart({.x = step_axis(run.step_unit), .height = 260});
    if (explored != nullptr) {
      draw(chart, *explored, {.label = "While exploring", .colour = Colour::grey, .width = 1.2});
    }
    if (evaluated != nullptr) draw(chart, *evaluated, {.label = "Evaluation"});
    figures.push_back({"Return", std::move(chart)});
  }
  if (const Curve* entries = curve_of(run, "eval/entry_rate"); entries != nullptr && run.logs) {
    Chart chart({step_axis(run.step_unit), {.ticks = Ticks::percent, .low = 0}, 520, 260});
    draw(chart, *entries, {.label = "Evaluation", .colour = Colour::vermilion});
    figures.push_back({"Episodes that leave the data", std::move(chart)});
  }
  return figures;
}

std::vector<Figure> detail_figures(const RunReport& run) {
  std::vector<Figure> figures;
  for (const auto& [tag, title] : kDetails) {
    const Curve* curve = curve_of(run, tag);
    if (curve == nullptr) continue;
    const auto [least, most] = std::ranges::minmax(curve->values);
    const Ticks ticks = least > 0 && most > 30 * least ? Ticks::log : Ticks::linear;
    const std::string unit = tag.starts_with("dynamics/") ? "training steps" : run.step_unit;
    Chart chart({step_axis(unit), {.ticks = ticks}, 340, 180});
    draw(chart, *curve, {.width = 1.4});
    figures.push_back({std::string(title), std::move(chart)});
  }
  return figures;
}

}  // namespace

void add_learning(Page& page, const RunReport& run) {
  const std::vector<Figure> main = main_figures(run);
  const std::vector<Figure> details = detail_figures(run);
  if (main.empty() && details.empty()) return;
  page.section("How training went").figures(main, 2).figures(details, 3);
}

}  // namespace inlier::report
