#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "inlier/core/dataset.hpp"

// Measures of how far an action varies apart from the state. Under a fixed controller it does
// not, and no model can tell the action's effect from the state's own course.
namespace inlier::data {

/// What a sample of one column shows.
struct Profile {
  float low = 0;
  float high = 0;
  double deviation = 0;  ///< Of all rows; 0 for a column that never moves.
  int levels = 0;        ///< Different values in the sample.
  double quantum = 0;    ///< The step that it is rounded to; 0 where it shows none.
  double usual_low = 0;  ///< The 0.5% and 99.5% quantiles.
  double usual_high = 0;
  std::int64_t moves = 0;        ///< Transitions in which it changes...
  std::int64_t sharp_moves = 0;  ///< ...by over a quarter of its deviation.
  double move_deviation = 0;     ///< The root mean square of its change in a step.
  double largest_move = 0;
};

std::vector<Profile> profile_columns(const Dataset& data);

/// What a smooth law of the recent states and the other actions leaves of an action.
struct Unexplained {
  double share = 0;        ///< Of its deviation, after allowing for the log's rounding.
  std::int64_t jumps = 0;  ///< Large moves of its own.
};

/// With `steps` above 0, the law is for the action's change over so many steps, which lets it have
/// an integral. Absent where the rows cannot tell.
std::optional<Unexplained> fit_control_law(const Dataset& data,
                                           const std::vector<Profile>& profiles, int action_column,
                                           int steps);

/// For each action, whether the nearest state from another time nearly always had the same action.
std::vector<bool> same_as_neighbours(const Dataset& data, const std::vector<Profile>& profiles);

/// Whether the plant responds to an action's steps in their own row, and so before they can act.
bool is_logged_late(const Dataset& data, const std::vector<Profile>& profiles, int action_column);

/// The state column at whose thresholds a two-level action switches, as a thermostat's does.
std::optional<int> switching_column(const Dataset& data, const std::vector<Profile>& profiles,
                                    int action_column);

}  // namespace inlier::data
