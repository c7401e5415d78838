#pragma once

#include <cstdint>

#include "inlier/core/agent.hpp"
#include "inlier/kernels/adam.hpp"
#include "inlier/kernels/mlp.hpp"

namespace inlier::nn {

/// Targets in [-1, 1] as a mixture: near the prediction, or stray and uniform.
struct StrayTargets {
  static constexpr double kMostShare = 0.9;

  /// errors: [count, m]. Returns each row's chance of not being stray, and moves the estimates
  /// the share `rate` of the way to what those chances imply.
  Vector weigh(const Matrix& errors, double rate);

  double share = 0.1;
  double variance = 0.3;  ///< Of the other errors.
};

/// Fits an Mlp to rows of inputs and targets.
class Regression final : public Learner {
 public:
  /// What stands between the outputs and the targets.
  enum class Link : std::uint8_t {
    identity,  ///< Squared error.
    tanh,      ///< Squared error, for targets in [-1, 1].
    logistic,  ///< Cross-entropy, for targets of 0 and 1.
    /// As tanh, but it comes to ignore stray targets.
    tanh_with_strays,
  };

  static constexpr int kBatch = 128;
  /// About forty passes over the rows, within limits.
  static std::int64_t updates_for(std::int64_t rows);

  Regression(const kernels::Mlp& mlp, Matrix inputs, Matrix targets, Link link,
             std::int64_t updates, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override { return {done_, total_, "updates"}; }
  void checkpoint(Checkpoint& keep) override;

  /// Goes on with other rows, of the same widths. A checkpoint does not hold rows.
  void replace_rows(const Matrix& inputs, const Matrix& targets) {
    inputs_ = inputs;
    targets_ = targets;
  }

  /// From now on the network reads only the first `count` inputs.
  void keep_inputs(int count);
  /// The share of some of the rows at which every output is within `reach` of its target.
  [[nodiscard]] double share_within(float reach);

  [[nodiscard]] const kernels::Buffer& parameters() const { return weights_.values; }
  static float apply(Link link, float output);

 private:
  Matrix inputs_;
  Matrix targets_;
  Link link_;
  kernels::Block first_weights_;
  kernels::Parameters weights_;
  kernels::MlpPass pass_;
  kernels::MlpPass::Transposed transposed_;
  Matrix batch_;
  StrayTargets strays_;
  Rng rng_;
  std::int64_t done_ = 0;
  std::int64_t total_;
};

}  // namespace inlier::nn
