#pragma once

#include <vector>

#include "inlier/loops/linear_plant.hpp"

namespace inlier {

/// The logs of a fixed loop do not say what its plant is, but they rule many out: the loop is
/// stable, and the spectrum of its error shows where it amplifies and where it gives up. These are
/// the step responses of a sample of the plants, with two lags and a dead time, that remain. Each
/// is [steps, 2]: the observation, then the action. None if episodes are too short for a spectrum.
///
/// errors: [rows of `data`], the loop's set-point less its observation.
std::vector<Eigen::MatrixXd> plausible_responses(const Dataset& data, const Eigen::VectorXd& errors,
                                                 const PidLoop& loop, LinearPlant::Input input);

}  // namespace inlier
