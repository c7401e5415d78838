#pragma once

#include <span>

namespace inlier {

/// Points in one leaf of a KdeTree.
inline constexpr int kLeafPoints = 128;

/// A sum of kernels, relative to the largest so that it cannot underflow:
/// the true sum is `relative * exp(-rate * nearest)`.
struct KernelSum {
  float nearest;  ///< The least squared distance.
  double relative;
};

/// Adds exp(-rate * squared distance to `query`) for each point of `leaf`: [d, kLeafPoints].
/// A place that holds no point holds infinity.
void add_leaf(const float* leaf, std::span<const float> query, float rate, KernelSum& sum);

}  // namespace inlier
