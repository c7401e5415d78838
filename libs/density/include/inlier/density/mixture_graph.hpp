#pragma once

#include <string>

#include "inlier/core/graph.hpp"
#include "inlier/density/mixture.hpp"

// A mixture in a graph. Its weights' names start with `name`.
namespace inlier {

/// A unit's marginal over its first `columns`, whose log density at x is
/// log_peak - |whitening (x - mean)|^2 / 2.
struct WhitenedUnit {
  Eigen::VectorXd mean;
  Eigen::MatrixXd whitening;  ///< Lower triangular.
  double log_peak = 0;        ///< With the unit's prior.
};
WhitenedUnit whitened_unit(const Mixture& mixture, int index, int columns);

Archive log_density_weights(const Mixture& mixture, const std::string& name);
/// Mixture::log_density(), from [1, d] to [1, 1], in a graph that holds those weights.
graph::Value describe_log_density(graph::Value point, const std::string& name);

Archive conditional_mean_weights(const Mixture& mixture, const std::string& name);
/// The mean of Mixture::condition() at `shared` [1, s] followed by each row of `candidates`
/// [C, d - 1 - s], none of whose axes wraps. Returns [C, 1], less their largest.
graph::Value describe_conditional_mean(graph::Value shared, graph::Value candidates,
                                       const std::string& name);

}  // namespace inlier
