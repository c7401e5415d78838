#pragma once

#include "inlier/core/agent.hpp"
#include "inlier/core/features.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/kernels/mlp.hpp"

namespace inlier::nn {

/// The policy tanh(mlp(features)), scaled to the actions' bounds. It uses the first m outputs.
class MlpPolicy final : public Policy {
 public:
  /// `parameters` outlives the policy, and is read afresh at each call.
  MlpPolicy(const Spec& spec, Features features, kernels::Mlp mlp, const float* parameters);

  [[nodiscard]] int window() const override { return features_.window(); }
  /// Allocates only when the number of lanes changes.
  void act(const History& history, Rows actions) override;
  [[nodiscard]] Script script() const override;

 private:
  Features features_;
  ActionScale scale_;
  kernels::Mlp mlp_;
  const float* parameters_;
  Matrix inputs_;
  kernels::MlpPass pass_;
};

/// The network in an MlpPolicy's script.
struct PolicyWeights {
  /// Nothing for another kind of policy.
  static std::optional<PolicyWeights> of(const Script& script);

  kernels::Mlp mlp;
  kernels::Buffer values;
};

/// Declares the key `hidden`, with its limits.
void hidden_key(Keys& key, std::vector<int>& widths);

}  // namespace inlier::nn
