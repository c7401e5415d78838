#pragma once

#include <map>
#include <utility>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/graph.hpp"

namespace inlier {

/// What healthy readings look like, as the logs show it, and the tests that tell failed ones from
/// them. Each vector has a value for each observation and disturbance.
/// docs/method/sensor-checks.md gives the method.
struct SensorChecks {
  /// Rows of memory that judge() keeps from step to step. They start as zeros.
  static constexpr int kMemoryRows = 11;

  /// `valid` holds the ranges that the user gave, by column.
  static SensorChecks fit(const Dataset& logs,
                          const std::map<int, std::pair<double, double>>& valid);

  struct Judged {
    /// [1, measured]: 0, or kMissing with perhaps kImplausible or kStuck.
    graph::Value faults;
    graph::Value memory;
    graph::Value drift;     ///< [1, measured]: how far each reading should have moved, and has not.
    graph::Value expected;  ///< [1, measured]: the change that `response` expected in this step.
  };
  /// readings: [1, measured], as they came. last_row: [1, n + d + m], finite. `missed` counts the
  /// steps since each column's last good reading, and `seen` says whether there was one.
  [[nodiscard]] Judged judge(graph::Value readings, graph::Value last_row, graph::Value missed,
                             graph::Value seen, graph::Value memory) const;
  /// Whether each reading is within its valid range.
  [[nodiscard]] graph::Value are_valid(graph::Value readings) const;

  Spec spec;  ///< The plant's own columns.
  std::vector<double> valid_low;
  std::vector<double> valid_high;
  /// Whether the tests over time apply, or the valid ranges alone.
  bool over_time = true;

  std::vector<double> jump;  ///< The largest plausible change in one step.
  /// How far a reading may wander and still count as standing, within the logged range and beyond.
  std::vector<double> band_inside;
  std::vector<double> band_outside;

  std::vector<double> grain;  ///< The sensor's resolution.
  /// The repeats that make a lively reading stuck, inside the logged range and at its ends.
  std::vector<double> patience;
  std::vector<double> patience_at_ends;
  std::vector<double> starts_lively;  ///< 1 where a healthy reading is not expected to repeat.

  /// [encoded row + 1, measured]: each observation's change a step, as a linear function of a row.
  Matrix response;
  std::vector<double> bias_rate;  ///< How fast a lasting error of that is learned.
  std::vector<double> most_bias;
  std::vector<double> most_drift;

  /// The share of the way to its mean that a failed disturbance's substitute moves in a step.
  std::vector<double> reversion;
};

}  // namespace inlier
