#pragma once

#include "inlier/nn/deployed.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier {

/// `spec` with the actions' bounds that the config gives, which may reach beyond the logs.
Spec with_given_bounds(const Config& config, Spec spec);

/// What the policy is asked to do, as opposed to how the plant behaves.
struct Task {
  Task() = default;
  /// Throws InputError where the config's set-points, limits or fallback do not suit the logs.
  Task(const Config& config, std::shared_ptr<const Dataset> plant_logs, const Part& learnable);

  /// Gives each open limit a margin from the model's `errors` [n], and narrows the set-points and
  /// the targets to what the limits allow.
  void keep_within_limits(std::span<const double> errors);
  /// Sets `logs` from the plant's, for a task that was restored.
  void use_logs(std::shared_ptr<const Dataset> plant_logs, Rng rng);

  void checkpoint(Checkpoint& keep) {
    keep("spec", spec);
    keep("limits", limits);
  }

  Spec spec;  ///< With set-points, targets and bounds on moves.
  std::vector<Limit> limits;
  /// The logs with the columns of `spec`: their set-points are drawn at random.
  std::shared_ptr<const Dataset> logs;
  nn::Safeguards safeguards;
};

}  // namespace inlier
