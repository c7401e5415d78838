#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// A column's header, or its 1-based number.
using ColumnName = std::variant<std::string, int>;

/// The most that one action may have.
inline constexpr int kMostLevels = 256;

/// One observation, disturbance or action.
struct VariableOptions {
  std::string name;  ///< Letters, digits and underscores, so that a reward can use it.
  ColumnName column;
  bool angle = false;
  double offset = 0;          ///< Subtracted in float64, before anything else sees the column.
  std::optional<double> min;  ///< Actions only.
  std::optional<double> max;
  std::optional<double> max_change;
  std::optional<std::string> unit;  ///< By default the header's, as in `T (°C)`.
  /// Any other value is a failed reading. In the log's own units, before `offset`.
  std::optional<std::pair<double, double>> valid;
  std::optional<std::string> file;       ///< A path or pattern, where several have the column.
  std::map<std::string, double> values;  ///< Words as numbers.
  int shift = 0;                         ///< Rows to move it by; -1 is one row earlier.
  std::optional<double> hold;            ///< Seconds that a sample lasts, unless another comes.

  std::vector<double> levels;  ///< This and the next four are for actions.
  bool any_level = false;      ///< It is continuous, whatever its logs show.
  std::optional<double> off;
  int min_on = 0;
  int min_off = 0;
  int ahead = 0;                     ///< This and the next are for disturbances.
  std::optional<std::string> clock;  ///< "day" or "week": it comes from the rows' times.

  /// The action with its bands and rest times, if these options say all of them.
  [[nodiscard]] std::optional<Variable> discrete() const;
};

/// The config's `data` object.
struct DataOptions {
  std::vector<std::string> files;
  std::vector<std::string> join;
  std::vector<VariableOptions> observations;
  std::vector<VariableOptions> disturbances;
  std::vector<VariableOptions> actions;
  std::optional<ColumnName> episode;
  std::optional<ColumnName> time;
  std::optional<ColumnName> terminal;
  std::optional<double> interval;
  std::optional<std::string> decimal;
  std::optional<int> episode_steps;
  std::vector<ColumnName> rest_of_time;  ///< Added to `time`, as a clock is to a date.
  std::optional<std::string> zone;
  std::optional<std::string> encoding;
  std::optional<std::string> sheet;
  std::optional<ColumnName> tag;
  std::optional<ColumnName> value;
  std::optional<std::string> where;

  /// Refuses unusable or repeated names and reversed bounds. read_logs refuses what is absent.
  void keys(Keys& key);

  /// Observations, disturbances and actions, in the order of a Dataset's columns.
  [[nodiscard]] std::vector<VariableOptions> variables() const;
};

}  // namespace inlier
