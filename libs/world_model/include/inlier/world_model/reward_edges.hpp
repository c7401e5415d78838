#pragma once

#include "inlier/task/limit.hpp"
#include "inlier/world_model/step_model.hpp"

namespace inlier {

/// A learned reward is known only where it was logged. Where it still rises towards one end of an
/// observation's range, the logs may stop there for a reason, such as a fine or a trip that they
/// never show. These are limits that keep a policy out of the last hundredth of such a range.
std::vector<Limit> reward_edges(const StepModel& reward, const Dataset& data, const Part& part);

}  // namespace inlier
