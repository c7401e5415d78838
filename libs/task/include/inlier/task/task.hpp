#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/task/penalty.hpp"
#include "inlier/task/task_options.hpp"

namespace inlier {

/// What the policy is asked to do, as opposed to how the plant behaves.
struct Task {
  Task() = default;
  /// Throws InputError where the config's set-points or limits do not suit the logs.
  /// `actuators` are the actions with their bands and rest times, if any has those.
  Task(const TaskOptions& options, std::shared_ptr<const Dataset> plant_logs, const Part& learnable,
       Rng rng, std::span<const Variable> actuators = {});

  /// Gives each open limit a margin from the model's `errors` [n], and narrows the set-points and
  /// the targets to what the limits allow. Returns notes on what it did.
  std::vector<std::string> keep_within_limits(std::span<const double> errors);
  /// Sets `logs` from the plant's, for a task that was restored.
  void use_logs(std::shared_ptr<const Dataset> plant_logs, Rng rng);

  void checkpoint(Checkpoint& keep);

  Spec spec;  ///< With set-points, forecasts, targets and the rules on commands.
  std::vector<Limit> limits;
  /// The logs with the columns of `spec`: their set-points are drawn at random.
  std::shared_ptr<const Dataset> logs;
};

/// The rows of history that a policy needs to keep to the rules on commands, and to see what the
/// expression `reward` charges for a move.
int least_history(const Spec& spec, const std::string& reward);

/// The logged reward of each of these rows, or the expression `reward` where that is not empty.
std::vector<double> rewards_at(const std::string& reward, const Dataset& data,
                               std::span<const std::int64_t> rows);

}  // namespace inlier
