#pragma once

#include <cstddef>

#include "inlier/density/mixture.hpp"

namespace inlier {

/// A view of a mixture's units, in blocks of eight. A block holds each field of its units side
/// by side, so that SIMD runs across units and serves any dimension and a single point alike.
/// Unused places in the last block have the weight 0.
struct MixtureTable {
  static constexpr int kBlock = 8;

  static constexpr int kWeight = 0;
  static constexpr int kLogPeak = 1;       ///< Log of weight times density, at the mean.
  static constexpr int kLogGivenPeak = 2;  ///< The same, without the last column.
  static constexpr int kMean = 3;
  /// Lower triangles, row by row. The factor is L D L' of the covariance and floor: L below the
  /// diagonal, and D on it. Row j of L regresses column j on the residuals of those before it.
  [[nodiscard]] int precision() const { return kMean + dimensions; }  ///< 1 / D
  [[nodiscard]] int covariance() const { return precision() + dimensions; }
  [[nodiscard]] int factor() const { return covariance() + triangle(dimensions); }
  [[nodiscard]] int fields() const { return factor() + triangle(dimensions); }
  static int triangle(int rows) { return rows * (rows + 1) / 2; }

  /// Field f of a unit is at [f * kBlock].
  [[nodiscard]] double* unit(int index) const {
    return data + static_cast<std::ptrdiff_t>(index / kBlock) * fields() * kBlock + index % kBlock;
  }
  [[nodiscard]] int padded_size() const { return (size + kBlock - 1) / kBlock * kBlock; }

  double* data;
  int size;
  int dimensions;
  const double* floors;
  const double* periods;
};

/// Densities here are not yet divided by the total weight.
struct MixtureKernels {
  /// Derives the other fields from weight and covariance, for the units from `first` on.
  void (*factorise)(const MixtureTable&, int first);
  /// Returns the log density, or `enough` where one unit passes that. shares: [size], or null.
  double (*weigh)(const MixtureTable&, const float* point, double enough, double* shares);
  void (*condition)(const MixtureTable&, std::span<const float> head, const float* tails,
                    std::span<Conditional> out);
  void (*online_step)(const MixtureTable&, const float* point, double lambda, Forgetting);
  /// Adds each point, by its shares, to the weight, mean and covariance fields of `sums`, as
  /// moments about the units' means. Returns the sum of the log densities.
  double (*accumulate)(const MixtureTable&, const ConstRows& points, const MixtureTable& sums);
};

/// The best that this processor runs.
const MixtureKernels& mixture_kernels(int dimensions);

}  // namespace inlier
