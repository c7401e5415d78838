#pragma once

#include "inlier/core/dataset.hpp"

namespace inlier {

/// `logs`, which have no forecasts, with those of `spec`: the values that each disturbance went on
/// to take. Past the end of an episode, its last value holds.
Dataset with_forecasts(const Dataset& logs, const Spec& spec);

/// The furthest that any disturbance is known in advance.
int longest_forecast(const Spec& spec);

}  // namespace inlier
