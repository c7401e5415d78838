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

 private:
  [[nodiscard]] int delay_of(std::size_t member) const;
  [[nodiscard]] World::MakeEnvironment environment(World::Members members, const Part& starts,
                                                   int steps, const PenaltyOptions& penalty) const;
  [[nodiscard]] BestPolicy selection() const;
  void polish(Trained& agent) const;

  const Study& study_;
  const World& world_;
  const Config& config_;
  Job& job_;
  Json inputs_;
  PenaltyOptions penalty_;
  RolloutOptions rollouts_;
  World::Members members_;
  Problem problem_;
};

}  // namespace inlier
