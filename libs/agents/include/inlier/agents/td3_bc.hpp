#pragma once

#include <array>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/kernels/adam.hpp"
#include "inlier/nn/mlp_policy.hpp"
#include "inlier/train/replay.hpp"

namespace inlier {

/// TD3+BC's networks and their two updates, with gradients derived by hand. Each update leaves its
/// gradient in its Parameters.
class Td3BcNetworks {
 public:
  Td3BcNetworks(int features, int actions, std::span<const int> hidden, int batch, Rng rng);

  /// Moves both critics towards the reward plus the lower target critic's value of the next state.
  /// noise: [B, m], added to the target actor's action. Returns the sum of their squared errors.
  float update_critics(Transitions& batch, ConstRows noise, float discount, double rate, float tau);
  /// Descends (action - logged action)^2 - alpha * value / mean |value|, and returns its mean.
  float update_actor(Transitions& batch, float alpha, double rate, float tau);
  /// The mean of (action - logged action)^2 in the last update_actor().
  [[nodiscard]] float imitation_error() const { return imitation_error_; }

  void checkpoint(Checkpoint& keep);

  struct Network {
    Network(const kernels::Mlp& mlp, int batch, Rng rng);
    kernels::ConstView forward(const kernels::Buffer& values, kernels::ConstView inputs);
    void backward();
    /// After backward(): one Adam step, which the target follows by the share `tau`.
    void descend(kernels::ConstView inputs, double rate, float tau);
    void checkpoint(Checkpoint& keep);

    kernels::Mlp shape;
    kernels::Parameters weights;
    kernels::Buffer target;
    kernels::MlpPass pass;
    kernels::MlpPass::Transposed transposed;
  };
  Network actor;
  std::array<Network, 2> critics;

 private:
  /// Fills `judged_` with the features and the action that an actor with these weights takes.
  void choose(const kernels::Buffer& weights, ConstRows features);

  Matrix judged_;
  Vector goals_;
  kernels::Table d_actions_;
  float imitation_error_ = 0;
};

/// TD3+BC (Fujimoto and Gu 2021): TD3 on the logged transitions alone, with the actor held near
/// the logged actions. It meets neither the world model nor the penalty while it learns.
class Td3Bc final : public Agent {
 public:
  struct Options {
    std::vector<int> hidden = {64, 64};
    int batch = 128;
    std::int64_t updates = 20'000;
    double alpha = 2.5;
    double rate = 1e-3;
    double tau = 0.02;
    void keys(Keys& key);
  };

  Td3Bc(const Options& options, const Problem& problem, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override { return {done_, options_.updates, "updates"}; }
  Policy& policy() override { return policy_; }
  void checkpoint(Checkpoint& keep) override;

 private:
  // Mean squares of the actor's distance from the logged actions.
  struct Distances {
    double cloned = 0;  // While it only imitates.
    double recent = 0;
    void checkpoint(Checkpoint& keep);
  };
  [[nodiscard]] float alpha_now();

  Options options_;
  float discount_;
  Features features_;
  Replay logged_;
  Td3BcNetworks networks_;
  nn::MlpPolicy policy_;
  Transitions batch_;
  Matrix noise_;
  Rng rng_;
  std::int64_t done_ = 0;
  Distances distances_;
};

}  // namespace inlier
