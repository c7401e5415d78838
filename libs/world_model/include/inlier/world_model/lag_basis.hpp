#pragma once

#include <span>

#include "inlier/core/dataset.hpp"
#include "inlier/world_model/lag_blocks.hpp"

namespace inlier {

/// Copies the rows [last - count + 1, last] into `out`. Where the episode began later, its first
/// state rests under the mean action before that, as in History::start().
void copy_padded(const Dataset& data, std::int64_t last, int count, float* out);

/// [blocks.size(), blocks.size()]: from the sums of an encoded window to its newest row and, for
/// each older block, the mean state less the newest and the mean action. Each has a root mean
/// square of 1 at `rows`.
Matrix lag_basis(const Dataset& data, std::span<const std::int64_t> rows, const LagBlocks& blocks);

}  // namespace inlier
