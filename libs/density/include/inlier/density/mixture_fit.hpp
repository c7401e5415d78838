#pragma once

#include <optional>
#include <span>

#include "inlier/core/rng.hpp"
#include "inlier/density/mixture.hpp"

namespace inlier {

struct MixtureFit {
  /// Left empty, the size doubles up to `max_units` for as long as BIC improves.
  std::optional<int> units;
  int max_units = 64;
  /// The least deviation of a unit along each column, as a share of that column's own.
  double floor = 0.05;
  /// EM stops after `max_steps`, or once a step gains less than `tolerance` nats a point.
  int max_steps = 40;
  double tolerance = 2e-3;
  /// Whether many columns may be summed in float32, which is far faster and suits whitened points.
  bool rounds = false;
};

/// Batch EM from a k-means++ start. It never has more units than there are distinct points.
/// points: [N, d]. periods: [d], the length of each axis that wraps, and 0 for the others.
Mixture fit_mixture(ConstRows points, std::span<const double> periods, const MixtureFit& fit,
                    Rng& rng);

}  // namespace inlier
