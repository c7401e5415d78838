#pragma once

#include <vector>

#include "inlier/core/dataset.hpp"

namespace inlier {

/// Estimates of a power in bands, each with the number of independent values that it is worth.
struct Powers {
  Eigen::ArrayXd values;
  Eigen::ArrayXd weights;
};

/// A loop's error, split by its cause.
struct ErrorSpectrum {
  /// By Welch's method, with windows that shorten as the frequency rises. It has no bands where
  /// the episodes are too short. errors: [rows of `data`].
  ErrorSpectrum(const Dataset& data, const Eigen::VectorXd& errors);

  std::vector<double> frequencies;  ///< Radians a step.
  /// The squared gain from the measured disturbance that explains most. Empty if none explains
  /// much.
  Powers measured;
  Powers rest;  ///< What that leaves.
};

}  // namespace inlier
