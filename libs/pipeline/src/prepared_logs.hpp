#pragma once

#include <memory>

#include "inlier/core/verdict.hpp"
#include "inlier/pipeline/config.hpp"
#include "inlier/world_model/fitted_models.hpp"
#include "logged_loops.hpp"

namespace inlier {

/// The logs as a job uses them: read, split and checked. Making one finds every fault in the
/// input, before anything trains or is written.
struct PreparedLogs {
  PreparedLogs(const Config& config, const Hardware& hardware);

  /// The models that the config names, still to be fitted, with the task.
  [[nodiscard]] FittedModels blank_models(const Config& config) const;

  std::shared_ptr<const Dataset> data;  ///< Standardised without its test rows.
  Split split;
  Part learnable;  ///< The training and the validation rows.
  LoggedLoops today;
  Task task;
  RewardRange rewards;
  std::shared_ptr<WorldModel> dynamics;

  Verdict verdict;
  std::vector<std::string> notes;
  Json summary;              ///< `data` and `columns`.
  Json inputs_with_rewards;  ///< What decides all of the above, the config aside.
  Json inputs;  ///< The same without a logged reward, on which no model of the plant depends.
};

/// The config's models around `data`, with neither a fit nor a task.
FittedModels models_for(const Config& config, std::shared_ptr<const Dataset> data,
                        std::shared_ptr<WorldModel> dynamics);

}  // namespace inlier
