#pragma once

#include <span>

#include "inlier/core/dataset.hpp"
#include "inlier/core/verdict.hpp"
#include "inlier/loops/identify.hpp"

namespace inlier {

/// Whether the logs can teach what the actions do: enough rows, and actions that vary apart from
/// the state and are not too smooth. It trains nothing, and samples the rows of long logs.
/// `actuators` are as in Logs; without them, every action counts as continuous.
Verdict check_logs(const Dataset& data, std::span<const Variable> actuators = {});
/// The same, where the loops have been identified already, perhaps with their set-points.
Verdict check_logs(const Dataset& data, std::span<const Variable> actuators,
                   std::span<const LoggedLoop> loops);

}  // namespace inlier
