#pragma once

#include <memory>

#include "inlier/core/verdict.hpp"
#include "inlier/pipeline/config.hpp"
#include "task.hpp"

namespace inlier {

/// The logs as a job uses them: read, split and checked. Making one finds every fault in the
/// input, before anything trains or is written.
struct Study {
  Study(const Config& config, const Hardware& hardware);

  std::shared_ptr<const Dataset> data;  ///< Standardised without its test rows.
  Split split;
  Part learnable;  ///< The training and the validation rows.
  Task task;
  RewardRange rewards;
  /// The user's own model, and the bytes of its file.
  std::shared_ptr<const Dynamics> given_dynamics;
  std::string given_dynamics_file;

  Verdict verdict;
  std::vector<std::string> notes;
  Json summary;              ///< `data` and `columns`.
  Json inputs_with_rewards;  ///< What decides all of the above, the config aside.
  Json inputs;  ///< The same without a logged reward, on which no model of the plant depends.
};

/// The logged or the computed reward of each of these rows.
std::vector<double> rewards_at(const Config& config, const Dataset& data,
                               std::span<const std::int64_t> rows);

/// Adds a caution where the reward is clearly higher somewhere that the logs do not cover.
void check_goal(const Config& config, const Study& study, const Region& region, Verdict& verdict);

/// Says which part of each set-point's range the logs cover, and returns those parts by name.
Json check_setpoints(const Study& study, const Region& region, Verdict& verdict);

}  // namespace inlier
