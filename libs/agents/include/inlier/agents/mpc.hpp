#pragma once

#include <memory>
#include <vector>

#include "inlier/agents/planner.hpp"
#include "inlier/nn/mlp_policy.hpp"
#include "inlier/nn/regression.hpp"
#include "inlier/train/experience.hpp"

namespace inlier {

/// Model-predictive control, distilled. A Planner searches the penalised world model for the best
/// action, and a network learns to give that action in the states that the network itself reaches
/// (DAgger). The network is the policy, so a decision costs no search.
///
/// A plan holds corrections to the network's actions, not actions. Every simulated future then has
/// feedback, and few samples are enough.
class Mpc final : public Agent {
 public:
  struct Options {
    std::vector<int> hidden = {64, 64};
    std::int64_t decisions = 3000;
    Planner::Options planner;
    void keys(Keys& key);
  };

  Mpc(const Options& options, const Problem& problem, Rng rng);

  /// One update of the network, after any planning that is due.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override { return regression_.progress(); }
  Policy& policy() override { return policy_; }
  void checkpoint(Checkpoint& keep) override;

 private:
  void plan_in_every_lane(Metrics& metrics);
  void simulate(int lane, ConstRows plans, std::span<float> returns);

  Options options_;
  float discount_;
  ActionScale action_scale_;
  RewardScale reward_scale_;
  Features features_;
  kernels::Mlp mlp_;
  nn::Regression regression_;
  nn::MlpPolicy policy_;
  Planner planner_;
  std::unique_ptr<Environment> model_;
  Collector collector_;
  History futures_;  // One lane for each sampled plan.
  Outcome outcome_;
  Matrix seen_;    // The features at the newest decisions,
  Matrix chosen_;  // and the planner's actions there, in [-1, 1].
  Rng rng_;
};

}  // namespace inlier
