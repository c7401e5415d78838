#pragma once

#include <vector>

#include "grid.hpp"

namespace inlier::data {

/// Each variable's kept and faulty values, in the log's own units.
std::vector<Trend> trends_of(const Grid& grid, const Reading& reading);

}  // namespace inlier::data
