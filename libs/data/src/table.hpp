#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/error.hpp"
#include "inlier/data/logs.hpp"
#include "source.hpp"

namespace inlier::data {

/// The used columns of one log, in float64. NaN is a missing value; an absent column is empty.
struct Table {
  std::string file;
  std::vector<std::vector<double>> values;  ///< The variables in a Dataset's order, then a reward.
  std::vector<double> time;                 ///< Seconds.
  std::vector<double> episode;
  std::vector<double> terminal;
  std::vector<Flaw> flaws;

  [[nodiscard]] std::int64_t rows() const { return std::ssize(flaws); }
  /// Whether neither the episode column nor a terminal row separates two neighbouring rows.
  [[nodiscard]] bool same_episode(std::int64_t before, std::int64_t row) const {
    return (episode.empty() || episode[before] == episode[row]) && !is_terminal(before);
  }
  [[nodiscard]] bool is_terminal(std::int64_t row) const {
    return !terminal.empty() && std::abs(terminal[row]) > 0;
  }
  /// Whether a row holds the same values as another, missing ones included.
  [[nodiscard]] bool same_values(std::int64_t a, std::int64_t b) const;
};

/// The time column cannot order the rows.
class UnusableTime : public InputError {
 public:
  using InputError::InputError;
};

/// Reads the time, episode and terminal columns that `options` names, and each of `variables` that
/// is `wanted`. Unusable cells are noted, and a column that is mostly unusable is refused.
Table read_table(const Source& source, const DataOptions& options,
                 const std::vector<VariableOptions>& variables, const std::vector<bool>& wanted,
                 std::vector<std::string>& notes);

/// The header that most plainly means time, or an episode's number, if there is one.
std::optional<std::string> time_header(const Source& source);
std::optional<std::string> episode_header(const Source& source);

}  // namespace inlier::data
