#pragma once

#include <memory>
#include <vector>

#include "inlier/controller/evaluator.hpp"
#include "inlier/core/agent.hpp"
#include "inlier/core/features.hpp"

namespace inlier {

/// What graph_of() gives, as a Policy again. It has no safeguards, and it reads the actions that
/// were applied from the history.
class GraphPolicy final : public Policy {
 public:
  GraphPolicy(std::shared_ptr<const graph::Graph> policy, const Spec& spec);

  [[nodiscard]] int window() const override { return window_of(*policy_); }
  void act(const History& history, Rows actions) override;
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;

 private:
  std::shared_ptr<const graph::Graph> policy_;
  graph::Evaluator act_;
  ActionScale scale_;
};

}  // namespace inlier
