#pragma once

#include "candidates.hpp"
#include "inlier/train/rollouts.hpp"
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

  [[nodiscard]] const Problem& problem() const { return problem_; }

  /// Adds ever bolder candidates, from the network `start` up to the configured agent's best
  /// policy.
  void climb(const graph::Graph& start, Candidates& candidates) const;
  /// What the exported policy gets around it.
  [[nodiscard]] Safeguards safeguards(const Candidate& chosen) const;

 private:
  [[nodiscard]] LearnedPlant training_model(FittedModels::Members members, const Part& starts,
                                            int steps, Reports reports = Reports::fresh) const;
  [[nodiscard]] FittedModels::MakeEnvironment validation() const;
  [[nodiscard]] BestPolicy selection() const;
  [[nodiscard]] Polish::Plants smooth_plants(int steps) const;
  [[nodiscard]] double trim_for(const Candidate& chosen, const Safeguards& safeguards) const;
  [[nodiscard]] std::vector<graph::Graph> ladder(const graph::Graph& clone,
                                                 Polish::Options options) const;
  [[nodiscard]] Score validated(Policy&& policy) const;
  [[nodiscard]] Score validated(const graph::Graph& policy) const;
  void polish(Trained& agent, const Polish::Options& options) const;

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
