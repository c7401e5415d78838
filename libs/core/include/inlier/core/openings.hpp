#pragma once

#include "inlier/core/dataset.hpp"

namespace inlier {

/// The stretches of `part` that begin an episode and have `rows` rows. None where they are too few
/// to show how episodes begin in general.
Part openings(const Dataset& data, const Part& part, std::int64_t rows);

}  // namespace inlier
