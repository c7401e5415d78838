#include "inlier/report/sign_off.hpp"

#include <fmt/format.h>

#include "inlier/report/clock.hpp"
#include "inlier/report/text.hpp"
#include "selection.hpp"

namespace inlier {
namespace {

using report::number;
using report::percent;

// The stretch of time over which people would count a reward.
struct Period {
  explicit Period(double interval) {
    if (interval <= 0) return;
    const bool daily = interval >= 60;
    name = daily ? "a day" : interval >= 1 ? "an hour" : "a second";
    steps = (daily ? 86400 : interval >= 1 ? 3600 : 1) / interval;
  }
  [[nodiscard]] std::string shown(double a_step, int digits = 3) const {
    return number(a_step * steps, digits);
  }
  [[nodiscard]] std::string shown(const SignOff::Interval& gain) const {
    return shown(gain.low) + " to " + shown(gain.high);
  }

  std::string name = "a step";
  double steps = 1;
};

std::vector<report::Figure> paths_side_by_side(const SignOff& sign_off, const Spec& spec) {
  constexpr int kMostOfAKind = 4;
  const report::Clock clock(sign_off.interval, sign_off.path_after.rows());
  std::vector<int> columns = report::indices(0, std::min(spec.observation_size(), kMostOfAKind));
  for (int j = 0; j < std::min(spec.action_size(), kMostOfAKind); ++j)
    columns.push_back(spec.state_size() + j);
  std::vector<report::Figure> figures;
  for (const int column : columns) {
    report::Chart chart({clock.axis, report::axis_of(spec.column(column)), 520, 200});
    const auto draw = [&](const Matrix& path, report::Style style) {
      chart.line(clock.times(path.rows()), report::column_values(path, column), std::move(style));
    };
    draw(sign_off.path_before, {.label = "before", .colour = report::Colour::grey});
    draw(sign_off.path_after, {.label = "this policy"});
    figures.push_back({"", std::move(chart)});
  }
  return figures;
}

void add_candidates(report::Page& page, const SignOff& sign_off) {
  if (sign_off.candidates.size() < 2) return;
  const Period period(sign_off.interval);
  report::Table table{.header = {"Trust", "Gain " + period.name, "95% interval",
                                 "Departure from the logs' actions", "Steps outside the data", ""}};
  for (const auto& [trust, gain, departure, outside, chosen] : sign_off.candidates) {
    table.rows.push_back({number(trust), period.shown(gain.mean), period.shown(gain),
                          percent(departure), percent(outside), chosen ? "exported" : ""});
  }
  page.section("The candidates");
  page.paragraph(
      "From a clone of the logged controller (0) to as far as the models lead (1), each beside the "
      "logged controller on the validation rows. Departure is a share of the actions' range. To "
      "export another, set trust and run again; nothing is retrained.");
  page.table(table);
}

report::Table upset_table(const SignOff& sign_off, const std::vector<SignOff::Upset>& upsets,
                          const std::string& heading) {
  const Period period(sign_off.interval);
  report::Table table{.header = {heading, "Reward " + period.name, "Mean move a step"}};
  if (sign_off.has_limits) table.header.emplace_back("Steps beyond a limit");
  for (const SignOff::Upset& upset : upsets) {
    table.rows.push_back({upset.name, period.shown(upset.reward), percent(upset.travel)});
    if (sign_off.has_limits) table.rows.back().push_back(percent(upset.beyond_limits));
  }
  return table;
}

}  // namespace

std::string SignOff::in_words() const {
  const Period period(interval);
  const std::string share =
      baseline == 0 ? "" : fmt::format(", or {}", percent(std::abs(gain.mean / baseline)));
  const Interval seen = gain.mean < 0 ? Interval{-gain.mean, -gain.high, -gain.low} : gain;
  return fmt::format("about {} {} {} ({}){}", period.shown(seen.mean), period.name,
                     gain.mean < 0 ? "worse" : "better", period.shown(seen), share);
}

namespace report {

void add_summary(Page& page, const SignOff& sign_off) {
  page.paragraph(
      fmt::format("Beside {}, this policy is {}. That is in the reward's own units, with "
                  "a 95% interval.",
                  sign_off.replaced, sign_off.in_words()));
}

void add_comparison(Page& page, const SignOff& sign_off, const Spec& spec) {
  const Period period(sign_off.interval);
  Table table{.header = {"In the world model, " + period.name, "Before", "This policy", "Change"}};
  for (const auto* rows : {&sign_off.terms, &sign_off.travel}) {
    for (const auto& [name, before, after] : *rows)
      table.rows.push_back(
          {name, period.shown(before), period.shown(after), period.shown(after - before)});
  }
  page.section("Where the gain comes from").table(table);
  page.paragraph(fmt::format(
      "Below, {} and this policy take over at the same logged row, and meet the same disturbances "
      "and noise in the world model.",
      sign_off.replaced));
  page.figures(paths_side_by_side(sign_off, spec));
  add_candidates(page, sign_off);
}

void add_upsets(Page& page, const SignOff& sign_off, const Spec& spec) {
  Table table{.header = {"A rise of 1 in"}};
  for (int j = 0; j < sign_off.first_responses.cols(); ++j) {
    table.header.push_back(axis_of(spec.actions[j]).label + ", at once");
    table.header.push_back(fmt::format("after {} steps", SignOff::kResponseSteps));
  }
  for (int i = 0; i < sign_off.first_responses.rows(); ++i) {
    std::vector<std::string>& row = table.rows.emplace_back(1, axis_of(spec.column(i)).label);
    for (int j = 0; j < sign_off.first_responses.cols(); ++j) {
      row.push_back(number(sign_off.first_responses(i, j), 2));
      row.push_back(number(sign_off.later_responses(i, j), 2));
    }
  }
  page.section("Why it acts");
  page.paragraph(
      "How far each action moves for a small rise in one input, while the others are "
      "held. These are means over the states that the policy visits.");
  page.table(table);
  page.section("Margins");
  page.paragraph(
      "The same policy in a model whose actions are weaker, stronger or later. A mean move, which "
      "is a share of the actions' range, that grows severalfold shows a loop that oscillates.");
  page.table(upset_table(sign_off, sign_off.margins, "The plant"));
  page.section("When a sensor fails");
  page.paragraph("Each fails early in a rollout, and stays failed.");
  page.table(upset_table(sign_off, sign_off.failures, "Failed"));
}

}  // namespace report
}  // namespace inlier
