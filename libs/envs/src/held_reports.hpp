#pragma once

#include <memory>
#include <vector>

#include "inlier/core/environment.hpp"

namespace inlier {

/// `plant`, with each observation that has over one of `report_steps` seen as a slow analyser shows
/// it. The plant and its reward go on from the true value.
std::unique_ptr<Environment> with_held_reports(std::unique_ptr<Environment> plant, int lanes,
                                               std::vector<int> report_steps);

}  // namespace inlier
