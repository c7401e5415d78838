#pragma once

#include "inlier/world_model/fitted_models.hpp"
#include "prepared_logs.hpp"
#include "run_writer.hpp"

namespace inlier {

/// The stages that learn policies in the fitted models.
class PolicyStages {
 public:
  /// `models_key` stands for everything in `models`. Records its choices in `writer`.
  PolicyStages(const Config& config, const PreparedLogs& logs, const FittedModels& models,
               const Json& models_key, const Hardware& hardware, RunWriter& writer);

  /// A copy of the logged controller: the baseline.
  [[nodiscard]] Trained clone() const;
  /// The configured agent's best policy, polished where that is possible.
  [[nodiscard]] Trained agent() const;
  /// What the exported policy gets around it.
  [[nodiscard]] Safeguards safeguards(const Trained& agent) const;

 private:
  void choose_rollouts();
  [[nodiscard]] LearnedPlant training_model(FittedModels::Members members, const Part& starts,
                                            int steps) const;
  [[nodiscard]] FittedModels::MakeEnvironment validation() const;
  [[nodiscard]] BestPolicy selection() const;
  [[nodiscard]] Polish::Model differentiable(const std::shared_ptr<const Dynamics>& member,
                                             int steps) const;
  [[nodiscard]] double trim_for(const Trained& agent, const Safeguards& safeguards) const;
  void polish(Trained& agent) const;

  const PreparedLogs& logs_;
  const FittedModels& models_;
  const Config& config_;
  RunWriter& writer_;
  Json inputs_;
  PenaltyOptions penalty_;
  RolloutOptions rollouts_;
  Problem problem_;
};

}  // namespace inlier
