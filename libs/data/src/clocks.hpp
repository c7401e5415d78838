#pragma once

#include "grid.hpp"

// Disturbances that are the time of day or of the week, and so come from no column of their own.
namespace inlier::data {

/// Adds them to a grid, and to the wanted series, which hold every other variable already.
void add_clocks(Grid& grid, Reading& reading);

}  // namespace inlier::data
