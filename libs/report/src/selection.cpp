#include "selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "inlier/report/text.hpp"

namespace inlier::report {

std::vector<int> indices(int begin, int end) {
  std::vector<int> result(end - begin);
  std::iota(result.begin(), result.end(), begin);
  return result;
}

std::vector<int> highest(std::vector<int> columns, const std::vector<double>& score, int count) {
  if (std::ssize(columns) <= count) return columns;
  std::ranges::stable_sort(columns, std::greater(), [&](int column) {
    return std::isnan(score[column]) ? std::numeric_limits<double>::infinity() : score[column];
  });
  columns.resize(count);
  std::ranges::sort(columns);
  return columns;
}

std::vector<int> most_moved(const RunReport& run, std::vector<int> columns, int count) {
  if (std::ssize(columns) <= count) return columns;
  std::vector<double> squares(run.spec.width());
  for (const Matrix& path : PathSample(run, 12, 2400).paths) {
    for (Eigen::Index row = 0; row < path.rows(); ++row) {
      for (const int column : columns) {
        const Variable& variable = run.spec.column(column);
        const double shift = path(row, column) - variable.mean;
        const double distance = (variable.angle ? wrap_angle(shift) : shift) / variable.deviation;
        squares[column] += distance * distance;
      }
    }
  }
  return highest(std::move(columns), squares, count);
}

Panels::Panels(const RunReport& run) {
  constexpr int kMost = 12;
  const Spec& spec = run.spec;
  const std::vector<int> actions = most_moved(run, indices(spec.state_size(), spec.width()),
                                              std::max(kMost / 3, kMost - spec.first_forecast()));
  const int room = kMost - static_cast<int>(actions.size());
  // Observations come before disturbances, which the policy does not move.
  columns = most_moved(run, indices(0, spec.observation_size()), room);
  const std::vector<int> disturbances =
      most_moved(run, indices(spec.observation_size(), spec.first_forecast()),
                 room - static_cast<int>(columns.size()));
  columns.insert(columns.end(), disturbances.begin(), disturbances.end());
  columns.insert(columns.end(), actions.begin(), actions.end());
  if (columns.size() == 2 || columns.size() == 4) {
    across = 2;
    width = 520;
  }
}

PathSample::PathSample(const RunReport& run, int count, int rows) {
  if (run.paths.empty()) return;
  Eigen::Index longest = 0;
  for (const Matrix& path : run.paths) longest = std::max(longest, path.rows());
  const std::int64_t total = std::ssize(run.paths);
  // Three short paths say more than one long one.
  const std::int64_t shown = std::min(total, std::clamp<std::int64_t>(rows / longest, 3, count));
  const Eigen::Index length = rows / shown;
  for (std::int64_t index = 0; index < shown; ++index) {
    const Matrix& path = run.paths[index * total / shown];
    paths.emplace_back(path.topRows(std::min(length, path.rows())));
  }
  description = counted(shown, "episode") + " of the policy";
  if (longest > length) {
    description = fmt::format("the first {} of {}", counted(length - 1, "step"), description);
  }
}

Chart::Values column_values(ConstRows rows, int column) {
  return {rows.col(column).begin(), rows.col(column).end()};
}

std::string name_of(const Variable& variable) { return shortened(variable.name, 48); }

Axis axis_of(const Variable& variable) {
  const std::string unit = variable.unit.empty() ? "" : " (" + shortened(variable.unit, 16) + ")";
  if (!variable.angle) return {.label = name_of(variable) + unit};
  return {.label = name_of(variable) + " (rad)", .ticks = Ticks::angle};
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", number(static_cast<double>(count), 15), noun,
                     count == 1 ? "" : "s");
}

}  // namespace inlier::report
