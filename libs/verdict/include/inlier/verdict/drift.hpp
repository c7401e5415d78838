#pragma once

#include "inlier/core/verdict.hpp"
#include "inlier/world_model/fitted_models.hpp"

namespace inlier {

/// Whether a plant still behaves as its world model expects.
struct Drift {
  /// `logs` has the plant's own columns. Nothing is measured where they are too short.
  Drift(const FittedModels& models, const Dataset& logs);

  [[nodiscard]] bool flagged() const;
  void judge(const Spec& spec, Verdict& verdict) const;
  [[nodiscard]] Json json(const Spec& spec) const;

  std::vector<std::int64_t> starts;  ///< The rows that were forecast from.
  /// [starts, n]: what was logged FittedModels::kDriftSteps later less the forecast, in usual
  /// errors.
  Eigen::MatrixXd misses;
  /// For each action whose effect the log shows: that effect now, over the model's.
  std::map<int, double> gains;
};

}  // namespace inlier
