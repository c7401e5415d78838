#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inlier/core/matrix.hpp"

namespace inlier {

/// Sums Gaussian kernels over a k-d tree. It skips a box only while everything skipped, at its
/// largest, stays under a given share of the sum, so the relative error is bounded in the tails
/// too.
class KdeTree {
 public:
  /// `scale` is a length within a few powers of ten of the bandwidths that will be asked for.
  KdeTree(ConstRows points, std::span<const double> periods, double scale);

  /// log of the sum of exp(-distance^2 / (2 bandwidth^2)), for a finite point. The sum falls
  /// short by at most `tolerance` of itself.
  [[nodiscard]] double log_sum(std::span<const float> point, double bandwidth,
                               double tolerance) const;

 private:
  struct Node {
    std::int32_t points;
    std::int32_t second;  ///< Its second child; the first follows the node itself. 0 in a leaf.
    std::int32_t leaf;
  };
  struct Search;

  /// Replaces each axis that wraps by its (cos, sin) pair, and scales.
  void embed(std::span<const float> point, float* out) const;
  void build(const Matrix& points, std::span<std::int32_t> rows);
  [[nodiscard]] float squared_gap(std::int32_t node, std::span<const float> query) const;
  void visit(std::int32_t node, float gap, Search& search) const;

  std::vector<double> periods_;
  double magnification_;  ///< A power of two, so that it rounds nothing.
  std::int64_t width_;
  std::vector<Node> nodes_;
  std::vector<float> boxes_;   ///< [nodes, 2, width]: lows, then highs.
  std::vector<float> leaves_;  ///< [leaves, width, kLeafPoints]
};

}  // namespace inlier
