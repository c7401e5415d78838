#pragma once

#include "grid.hpp"

namespace inlier::data {

/// Cuts the usable rows of `grid` into episodes. Fills in the logs' data, and counts what was
/// dropped and cut.
void assemble(const Grid& grid, Reading& reading);

}  // namespace inlier::data
