#include "gmm_q_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "inlier/core/statistics.hpp"
#include "inlier/report/page.hpp"
#include "inlier/report/text_table.hpp"

namespace inlier {
namespace {

using report::Chart;
using report::Colour;

constexpr double kNever = 1e9;

std::vector<double> returns_at(const SwingUpRow& row, std::size_t episode) {
  std::vector<double> returns;
  returns.reserve(row.runs.size());
  for (const SwingUpRun& run : row.runs) returns.push_back(run.returns[episode]);
  return returns;
}

std::size_t episodes_of(const SwingUpRow& row) { return row.runs.front().returns.size(); }

std::vector<std::string> cells(const SwingUpRow& row) {
  std::vector<double> episodes;
  std::vector<double> units;
  for (const SwingUpRun& run : row.runs) {
    episodes.push_back(run.converged ? *run.converged : kNever);
    units.push_back(run.units);
  }
  const auto episode = [&](double share) {
    const double value = quantile(episodes, share);
    return value > episodes_of(row) ? "never" : fmt::format("{}", value);
  };
  const auto converged = std::ssize(episodes) - std::ranges::count(episodes, kNever);
  return {row.label,
          row.forgetting,
          fmt::format("{} of {}", converged, episodes.size()),
          episode(0.5),
          episode(0),
          fmt::format("{:.0f}", mean(units)),
          fmt::format("{:.0f}", quantile(returns_at(row, episodes_of(row) - 1), 0.5))};
}

report::Table table(const std::vector<SwingUpRow>& rows) {
  report::Table result{
      {"Setting", "Forgetting", "Converged", "Episodes", "Best", "Gaussians", "Return"},
      {{"As published", "plain", "", "44", "", "27", ""},
       {"As published", "local", "", "20", "4", "35", ""}}};
  for (const SwingUpRow& row : rows) result.rows.push_back(cells(row));
  return result;
}

std::string table_note(const SwingUpRow& row) {
  return fmt::format(
      "Episodes: the median at convergence (as published: the mean). Gaussians: the mean, then or "
      "at the end.\nReturn: the median after episode {}, of a possible {}.",
      episodes_of(row), kSwingUpCeiling);
}

report::Figure learning_curves(const std::vector<SwingUpRow>& rows, const std::string& forgetting,
                               std::string title) {
  Chart chart({.x = {.label = "Episode", .ticks = report::Ticks::whole},
               .y = {.label = "Return", .low = -1000, .high = 1000},
               .width = 340});
  chart.horizontal(kSwingUpCeiling, {.label = "Ceiling", .colour = Colour::grey, .dashed = true});
  int setting = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i].setting != rows[i - 1].setting) ++setting;
    if (rows[i].forgetting != forgetting) continue;
    Chart::Values episodes;
    Chart::Values means;
    for (std::size_t episode = 0; episode < episodes_of(rows[i]); ++episode) {
      episodes.push_back(episode + 1.0);
      means.push_back(mean(returns_at(rows[i], episode)));
    }
    chart.line(episodes, means, {.label = rows[i].label, .colour = report::series_colour(setting)});
  }
  return {std::move(title), chart, ""};
}

// The pivot moves right with time, as in the paper.
report::Figure stroboscope(const std::vector<double>& angles) {
  constexpr int kTicksAFlash = 5;
  constexpr int kTicksShown = 500;
  constexpr double kRod = 0.45;
  Chart chart({.x = {.label = "Seconds", .low = -0.5, .high = 5.5},
               .y = {.ticks = report::Ticks::none, .low = -0.55, .high = 0.55},
               .width = 1060,
               .height = 250,
               .equal_aspect = true});
  Chart::Values tips_x;
  Chart::Values tips_y;
  for (int tick = 0; tick <= kTicksShown; tick += kTicksAFlash) {
    const double seconds = tick * DoyaPendulum::kTickSeconds;
    tips_x.push_back(seconds + kRod * std::sin(angles[tick]));
    tips_y.push_back(kRod * std::cos(angles[tick]));
    chart.line({seconds, tips_x.back()}, {0, tips_y.back()}, {.colour = Colour::grey, .width = 1});
  }
  chart.scatter(tips_x, tips_y, {.width = 3});
  return {"From hanging", chart,
          "The first run of the default agent after its last episode, every 0.05 s."};
}

}  // namespace

std::string gmm_q_page(const std::vector<SwingUpRow>& rows) {
  const SwingUpRow& last = rows.back();
  return report::Page("GMM Q-learning on the pendulum",
                      fmt::format("Agostini and Celaya's experiment: {} runs of {} episodes",
                                  last.runs.size(), episodes_of(last)))
      .section("Convergence")
      .table(table(rows))
      .paragraph(table_note(last))
      .paragraph(
          "After each episode the greedy policy runs for 10 s from eight angles. It passes if it "
          "stays upright through the last 3 s of each, and a run converges at the first of five "
          "passes in a row. The paper does not define convergence, so the comparison is a loose "
          "one.")
      .list({"Paper, literal: a decision every 0.01 s, with the published constants.",
             "Paper, held actions: the same rules, with each torque held for 0.1 s.",
             "Strictly on-line: each transition is used once, as in the paper, with covariance "
             "floors, eligibility traces and a bonus for the unfamiliar.",
             "Default: it stores and reuses transitions, which the paper does not."})
      .section("Figure 1: mean return after each episode")
      .figures({learning_curves(rows, "plain", "(a) Plain forgetting"),
                learning_curves(rows, "local", "(b) Local forgetting"),
                learning_curves(rows, "matched", "(c) Matched forgetting, not in the paper")},
               3)
      .section("Figure 2: a swing-up")
      .figures({stroboscope(last.runs.front().from_hanging)}, 1)
      .html();
}

std::string gmm_q_text(const std::vector<SwingUpRow>& rows) {
  return report::as_text(table(rows)) + table_note(rows.back()) + "\n";
}

}  // namespace inlier
