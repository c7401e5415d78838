#pragma once

#include <optional>

#include "inlier/agents/choice_policy.hpp"
#include "inlier/agents/clone.hpp"
#include "inlier/nn/regression.hpp"

namespace inlier {

/// Behaviour cloning with discrete actions: the likeliest logged option, and least squares for the
/// amounts.
class DiscreteClone final : public Agent {
 public:
  DiscreteClone(const Clone::Options& options, const Problem& problem, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override { return options_.progress(); }
  Policy& policy() override { return policy_; }
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

 private:
  struct Lessons;
  DiscreteClone(const Lessons& lessons, Rng rng);

  nn::Regression options_;
  std::optional<nn::Regression> amounts_;
  ChoicePolicy policy_;
};

}  // namespace inlier
