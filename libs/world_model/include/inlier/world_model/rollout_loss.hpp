#pragma once

#include <span>

#include "inlier/core/dataset.hpp"
#include "inlier/world_model/network_model.hpp"

namespace inlier {

/// A NetworkModel's errors when it runs on its own forecasts, and their gradient by hand.
class RolloutLoss {
 public:
  /// `data` outlives it.
  RolloutLoss(const NetworkModel& shape, const Dataset& data, int lanes, int steps);

  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] int steps() const { return steps_; }

  /// Runs from each of `starts`, which have `steps` rows after them. Returns [steps, n]: the mean
  /// squared errors.
  Matrix forward(const NetworkModel& model, std::span<const std::int64_t> starts);

  /// After forward(): the gradient of half the sum of those errors times `weights` [steps, n],
  /// plus `spread_weight` times the mean negative log-likelihood of the first step's errors by
  /// their spread alone. Both outputs are shaped as the model's own weights.
  void backward(const NetworkModel& model, const Matrix& weights, float spread_weight,
                kernels::Buffer& d_parameters, Matrix& d_linear);

 private:
  const Dataset& data_;
  int lanes_;
  int steps_;
  Matrix rows_;     // [lanes, (window + steps) * width], with forecasts for the later observations
  Matrix encoded_;  // The same rows, encoded
  Matrix sums_;     // [steps * lanes, the blocks' size]
  Matrix errors_;   // [steps * lanes, n]
  kernels::MlpPass pass_;
  kernels::MlpPass::Transposed transposed_;
  kernels::Table first_transposed_;
};

}  // namespace inlier
