#pragma once

#include "inlier/core/dataset.hpp"

namespace inlier::data {

/// About what share of the rows lie in a stretch that repeats an earlier one exactly. Stretches
/// where the plant mostly stands still do not count.
double share_of_copies(const Dataset& data);

}  // namespace inlier::data
