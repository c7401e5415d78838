#pragma once

#include "inlier/core/verdict.hpp"
#include "inlier/report/run_report.hpp"
#include "inlier/train/rollouts.hpp"
#include "inlier/verdict/gain.hpp"

namespace inlier {

/// A mean with its 95% interval.
struct Estimate {
  double mean = 0;
  double low = 0;
  double high = 0;

  /// From independent values.
  static Estimate of(const std::vector<double>& values);
};
void to_json(Json& json, const Estimate& estimate);

/// A row of the report's table, and the same in summary.json.
RunReport::Score score_row(std::string name, const std::vector<Rollout>& rollouts);
Json json_of(const RunReport::Score& score);

/// A policy beside the clone of the logged controller: in held-out members, from test starts.
struct Evaluation {
  /// `over_logs` gives the doubt about the models.
  Evaluation(const FittedModels& models, const Split& split, const Contender& policy,
             const Contender& clone, const Gain& over_logs, int threads);

  [[nodiscard]] Json json() const;
  void judge(const FittedModels& models, const Split& split, const Traits& agent,
             Verdict& verdict) const;

  int steps;
  RunReport::Score policy_score;
  RunReport::Score clone_score;
  /// In the return of one rollout. The interval covers the starts and the doubt about the models.
  Estimate gain;
  /// Of the starts from which some simple policy stays in the data, the share where this leaves.
  double avoidable_entry_rate = 0;
  double unavoidable_share = 0;
  double steps_outside = 0;  ///< As a share of the steps from avoidable starts.
  /// The share of rollouts that cross a limit, where there are any.
  std::optional<double> beyond_limits;
  /// The share of rollouts that end far short of the reward that the best ones reach.
  double stalled_share = 0;
  std::vector<Matrix> paths;
};

}  // namespace inlier
