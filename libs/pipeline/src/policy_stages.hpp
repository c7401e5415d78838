#pragma once

#include "job.hpp"
#include "study.hpp"
#include "world.hpp"

namespace inlier {

/// The stages that learn policies in a fitted world.
class PolicyStages {
 public:
  /// `world_key` stands for everything in `world`. Records its choices in `job`.
  PolicyStages(const Study& study, const World& world, const Json& world_key,
               const Hardware& hardware, Job& job);

  /// A copy of the logged controller: the baseline.
  [[nodiscard]] Trained clone() const;
  /// The configured agent's best policy, polished where that is possible.
  [[nodiscard]] Trained agent() const;
  /// What the exported policy gets around it. The trim is left out if it makes `agent` worse.
  [[nodiscard]] nn::Safeguards safeguards(const Trained& agent) const;

 private:
  void choose_rollouts();
  [[nodiscard]] WorldModel training_model(World::Members members, const Part& starts,
                                          int steps) const;
  [[nodiscard]] World::MakeEnvironment validation() const;
  [[nodiscard]] BestPolicy selection() const;
  [[nodiscard]] Polish::Model differentiable(const std::shared_ptr<const LstmModel>& member,
                                             int steps) const;
  void polish(Trained& agent) const;

  const Study& study_;
  const World& world_;
  const Config& config_;
  Job& job_;
  Json inputs_;
  PenaltyOptions penalty_;
  RolloutOptions rollouts_;
  Problem problem_;
};

}  // namespace inlier
