#pragma once

#include <vector>

#include "inlier/loops/pid.hpp"

namespace inlier {

/// A PID law that an action followed for much of the logs.
struct LoggedLoop {
  PidLoop law;
  /// What the law leaves of the action's changes, as a share in root mean square, at the time scale
  /// where that is least. Rows at the action's limits do not count, nor those where it stood still.
  double unexplained = 0;
  /// The set-point moved, and no column holds it. The law's is the observation's mean.
  bool setpoint_is_unlogged = false;
};

/// The loops that can be found, in the order of their actions. A set-point may be constant, a
/// column of `data`, or stepped and not logged. The fit is robust, so test signals and spells in
/// manual do not bias it, and it is made on averages of up to 128 rows, where a historian's dead
/// bands and a second sensor's noise are small.
std::vector<LoggedLoop> identify_loops(const Dataset& data);

/// in_words() of its law, with what is known of the set-point.
std::string in_words(const LoggedLoop& loop, const Spec& spec, double interval);

/// Null where that action has none.
const LoggedLoop* loop_of(std::span<const LoggedLoop> loops, int action);

}  // namespace inlier
