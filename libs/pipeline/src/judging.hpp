#pragma once

#include "candidates.hpp"
#include "incumbent.hpp"
#include "prepared_logs.hpp"
#include "run_writer.hpp"

namespace inlier {

/// Weighs a run's candidates, and then the controller that it exports.
class Judging {
 public:
  /// All but `clone` outlive it. `problem` is the one that the policies learned.
  Judging(const Config& config, const PreparedLogs& logs, const FittedModels& models,
          const Problem& problem, const graph::Graph& clone);

  [[nodiscard]] const Contender& clone() const { return clone_; }

  /// Random actions may have helped the logged controller. So the clone, which leaves them out, is
  /// preferred to `mean`, which acts as the logs did on average, only where it is clearly better.
  [[nodiscard]] bool clone_beats(const graph::Graph& mean) const;

  /// Measures each one's gain from validation starts.
  void weigh(Candidates& candidates) const;

  /// Scores `controller`, which is around `policy`, from test starts. Fills in the verdict, the
  /// summary's `score` and the report.
  void judge(const std::shared_ptr<const Controller>& controller, const graph::Graph& policy,
             const Candidates& candidates, const Incumbent& incumbent, RunWriter& writer) const;

 private:
  [[nodiscard]] std::optional<nn::PolicyWeights> network_in(const graph::Graph& policy) const;
  [[nodiscard]] Contender contender(const graph::Graph& policy) const;
  [[nodiscard]] Contender imitation() const;
  [[nodiscard]] Contender retested(const Contender& loops) const;
  [[nodiscard]] GainTrial validation_trial(const Contender& baseline) const;
  [[nodiscard]] double departure_of(const graph::Graph& bold, const graph::Graph& clone) const;
  void draw_in(graph::Graph& first_rung, const graph::Graph& clone) const;

  const Config& config_;
  const PreparedLogs& logs_;
  const FittedModels& models_;
  const Problem& problem_;
  Features features_;
  ModelDoubt doubt_;
  Contender clone_;
  Contender logged_;  // The loops that were found in the logs, or else an imitation.
  std::optional<Contender> tested_loops_;  // Those loops, with what the logs added to them.
};

}  // namespace inlier
