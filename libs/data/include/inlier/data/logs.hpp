#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/json.hpp"
#include "inlier/core/trend.hpp"
#include "inlier/data/options.hpp"

namespace inlier {

/// Logs as they were read, with an account of what was left out.
struct Logs {
  /// Its spec holds float64 statistics of all rows. An action's bounds are the given ones,
  /// narrowed to the logged range; they are equal for an action that never moves.
  Dataset data;
  std::vector<Variable> logged;  ///< Each column as in the spec, but with its whole logged range.
  /// The spec's actions with their bands and rest times, which bind a policy and not the plant.
  std::vector<Variable> actuators;
  std::vector<std::filesystem::path> files;
  std::uint64_t fingerprint = 0;        ///< Of everything in `data`.
  std::uint64_t plant_fingerprint = 0;  ///< The same without the rewards.
  std::vector<std::string> notes;       ///< Plain sentences on what the reader found or decided.
  std::map<std::string, std::int64_t> dropped;  ///< Rows left out, by reason.
  std::map<std::string, std::int64_t> cuts;     ///< Episodes ended by a gap or a jump, by reason.
  std::vector<Trend> trends;                    ///< One for each column.
};

enum class Purpose : std::uint8_t {
  learning,
  /// A trained policy is to see the rows as it would have on the plant. They may be few, so their
  /// statistics condemn no value, and a variable's `file` goes by its name alone.
  replay,
};

/// A file lacks the column that `variable` should come from.
class MissingColumn : public InputError {
 public:
  MissingColumn(std::string wanted_for, const std::string& message)
      : InputError("{}", message), variable(std::move(wanted_for)) {}

  std::string variable;
};

/// Reads the files that `options` names, relative to `base_folder`. `reward_column` is the header
/// of a logged reward. The result has at least one transition; faults throw InputError.
Logs read_logs(const DataOptions& options, const std::filesystem::path& base_folder,
               const std::optional<std::string>& reward_column = std::nullopt,
               Purpose purpose = Purpose::learning);

/// The end of some logs, as it stands.
struct LastRows {
  /// [count, n + d + m], oldest first: at least one, and all of the last episode. A value that is
  /// missing or has failed is not a number.
  Matrix rows;
  double interval = 0;  ///< As in a Dataset.
};

/// Up to `count` rows. Unlike read_logs(), it drops no row for its values, or for `where`.
LastRows read_last_rows(const DataOptions& options, const std::filesystem::path& base_folder,
                        int count);

/// {"rows", "episodes", "transitions", "terminated" (episodes), "interval" (seconds, or null),
/// "dropped", "cuts"}
Json describe_data(const Logs& logs);

/// {NAME: {"min", "max", "mean"}}, from the float64 values; angles are wrapped. A discrete action
/// also has "levels", or "off" and "running" ([min, max]).
Json describe_columns(const Logs& logs);

/// `episode` and every column, in digits that read back to the same floats.
std::string to_csv(const Dataset& data);

}  // namespace inlier
