#pragma once

#include <vector>

#include "inlier/agents/choices.hpp"
#include "inlier/kernels/mlp.hpp"

namespace inlier {

/// A policy for discrete actions. One network gives the amounts, through tanh. Others score the
/// options, and of those that the rest times allow, each group takes the one with the highest sum.
class ChoicePolicy final : public Policy {
 public:
  /// Its parameters outlive the policy, and are read afresh at each call.
  struct Network {
    kernels::Mlp mlp;
    const float* parameters;
  };

  /// Only the first outputs of a network count. `amounts` is unused where there are none. A scorer
  /// reads the features, and then the amounts if it has room for them.
  ChoicePolicy(Choices choices, Network amounts, std::vector<Network> scorers);

  [[nodiscard]] int window() const override { return choices_.window(); }
  void act(const History& history, Rows actions) override;
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;

 private:
  Choices choices_;
  Network amounts_;
  std::vector<Network> scorers_;
};

}  // namespace inlier
