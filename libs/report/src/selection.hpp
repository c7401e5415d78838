#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inlier/report/run_report.hpp"

// What a run's page draws, where it cannot draw everything.
namespace inlier::report {

/// begin, begin + 1, ..., end - 1.
std::vector<int> indices(int begin, int end);

/// The `count` of `columns` with the highest `score[column]`, in their own order. NaN is highest.
std::vector<int> highest(std::vector<int> columns, const std::vector<double>& score, int count);

/// The `count` of `columns` in which the policy's paths lie farthest from the column's mean, in
/// standard deviations.
std::vector<int> most_moved(const RunReport& run, std::vector<int> columns, int count);

/// The columns that get a chart each, and their layout.
struct Panels {
  explicit Panels(const RunReport& run);

  std::vector<int> columns;
  int across = 3;
  int width = 340;
};

/// Evenly spread paths, cut short if need be: at most `count` of them, and `rows` rows in all.
struct PathSample {
  PathSample(const RunReport& run, int count, int rows);

  std::vector<Matrix> paths;
  std::string description;  ///< Such as "6 episodes of the policy".
};

Chart::Values column_values(ConstRows rows, int column);
std::string name_of(const Variable& variable);
Axis axis_of(const Variable& variable);
/// Such as "1 row" and "2,500 rows".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace inlier::report
