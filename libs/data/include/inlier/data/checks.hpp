#pragma once

#include "inlier/core/dataset.hpp"
#include "inlier/core/verdict.hpp"

namespace inlier {

/// Whether the logs can teach what the actions do: enough rows, and actions that vary apart from
/// the state and are not too smooth. It trains nothing, and samples the rows of long logs.
Verdict check_logs(const Dataset& data);

}  // namespace inlier
