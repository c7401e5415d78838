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
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;
  /// describe(), in a graph that holds the weights already.
  static graph::Value describe_trained(graph::Value rows);

 private:
  Features features_;
  ActionScale scale_;
  kernels::Mlp mlp_;
  const float* parameters_;
  Matrix inputs_;
  kernels::MlpPass pass_;
};

/// The network in an MlpPolicy's graph.
struct PolicyWeights {
  /// Nothing for any other policy, even one that only adds a step to such a network.
  static std::optional<PolicyWeights> of(const graph::Graph& policy);

  kernels::Mlp mlp;
  kernels::Buffer values;
};

/// Declares the key `hidden`, with its limits.
void hidden_key(Keys& key, std::vector<int>& widths);

}  // namespace inlier::nn
