#include "switch_counts.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inlier/core/actuator.hpp"
#include "inlier/report/text.hpp"

namespace inlier {
namespace {

double starts_a_step(const Actuator& actuator, int column, const std::vector<ConstRows>& runs) {
  double starts = 0;
  double steps = 0;
  for (const ConstRows& rows : runs) {
    for (Eigen::Index row = 1; row < rows.rows(); ++row, ++steps) {
      if (actuator.running(rows(row - 1, column)) < 0 && actuator.running(rows(row, column)) > 0)
        ++starts;
    }
  }
  return starts / std::max(steps, 1.0);
}

}  // namespace

void show_starts(RunReport& report, Json& summary) {
  if (!report.logs || report.paths.empty()) return;
  const Dataset& logs = *report.logs;
  const std::vector<ConstRows> paths(report.paths.begin(), report.paths.end());
  std::vector<ConstRows> episodes;
  episodes.reserve(logs.episodes.size());
  for (const Episode& episode : logs.episodes)
    episodes.emplace_back(logs.rows.middleRows(episode.begin, episode.end - episode.begin));
  const double steps = logs.interval > 0 ? 3600 / logs.interval : 100;
  const char* const period = logs.interval > 0 ? "hour" : "100 steps";
  for (int column = report.spec.state_size(); column < report.spec.width(); ++column) {
    const Variable& action = report.spec.column(column);
    if (!action.is_discrete()) continue;
    const double ours = steps * starts_a_step(Actuator(action), column, paths);
    const double logged = steps * starts_a_step(Actuator(action), column, episodes);
    summary["starts"][action.name] = {{"per", period}, {"policy", ours}, {"logs", logged}};
    report.notes.push_back(fmt::format(
        "Starts of {} per {}: {} under the policy in the world model, and {} in the logs.",
        action.name, period, report::number(ours), report::number(logged)));
  }
}

}  // namespace inlier
