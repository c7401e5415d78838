#pragma once

#include <optional>

#include "inlier/core/environment.hpp"
#include "inlier/core/features.hpp"
#include "inlier/kernels/mlp.hpp"

namespace inlier {

/// A small network from a row and the next state to one number: a logged reward, or the chance
/// that the plant ends the episode.
class StepModel {
 public:
  enum class Target : std::uint8_t { reward, termination };

  StepModel(const Spec& spec, Target target);

  void fit(const Dataset& data, const Part& part, Rng rng);
  /// Has the signature of a Reward.
  void operator()(const History& history, ConstRows next, std::span<float> out) const;
  /// Adds `weights` [lanes] times the slopes of the reward, or of the log of the chance to go on.
  /// d_row: [lanes, width]. d_next: [lanes, n].
  void add_slopes(const History& history, const Matrix& next, const Vector& weights, Rows d_row,
                  Matrix& d_next) const;
  void checkpoint(Checkpoint& keep);

 private:
  [[nodiscard]] kernels::MlpPass forward(const History& history, ConstRows next) const;
  void encode(std::span<const float> row, std::span<const float> next_state, float* out) const;

  Target target_;
  int measured_;
  int actions_;
  Encoder encoder_;
  kernels::Mlp mlp_;
  kernels::Buffer parameters_;
  float mean_ = 0;
  float scale_ = 1;
};

}  // namespace inlier
