#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inlier/core/matrix.hpp"
#include "lattice.hpp"

namespace inlier {

/// Sums of Gaussian kernels on a lattice. Points are spread on to the nodes, and sums read off
/// them, by six-point Lagrange stencils; between the two lies one convolution for each axis.
class KdeGrid {
 public:
  /// Null where no lattice of bounded size would be accurate, or a tree would be as fast.
  static std::unique_ptr<KdeGrid> of(ConstRows points, std::span<const double> periods,
                                     double bandwidth);

  KdeGrid(Lattice lattice, ConstRows points, double bandwidth);

  /// The sum of exp(-distance^2 / (2 bandwidth^2)) at a finite point. NaN off the lattice, and
  /// where the estimated error is too large a share of the sum.
  [[nodiscard]] double sum(std::span<const float> point) const;

 private:
  Lattice lattice_;
  std::vector<float> sums_;  ///< NaN at nodes that are not trusted.
};

}  // namespace inlier
