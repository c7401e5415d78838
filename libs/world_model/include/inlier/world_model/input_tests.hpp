#pragma once

#include <vector>

#include "inlier/core/dataset.hpp"

// What one-step regressions say of the logs' inputs. Feedback does not bias them.
namespace inlier {

inline constexpr int kLongestDeadTime = 500;

/// By column: the rows that pass before an action or a disturbance first moves the observations.
/// It errs on the short side, and is 0 where the logs show no clear dead time.
std::vector<int> find_dead_times(const Dataset& data, const Part& part);

/// Whether a PID loop explains most of some action's slow changes. Those then betray the slow
/// disturbances, and a model that is fitted to many steps at once learns the loop's inverse.
bool is_ruled_by_a_loop(const Dataset& data, const Part& part);

/// Whether the logged actions answer what could not be foreseen of the observations.
bool is_closed_loop(const Dataset& data, const Part& part);

}  // namespace inlier
