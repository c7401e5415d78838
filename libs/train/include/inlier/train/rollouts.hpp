#pragma once

#include <cstdint>
#include <vector>

#include "inlier/core/agent.hpp"

namespace inlier {

/// One whole episode under a policy.
struct Rollout {
  double reward = 0;   ///< Summed, without discount or penalty.
  double penalty = 0;  ///< Summed.
  int steps = 0;
  int steps_outside = 0;  ///< Steps that ended where the logs have no cover.
  int first_outside = 0;  ///< The first of those steps, counted from 1; 0 if there is none.
  Matrix path;            ///< [steps + 1, width], if kept. The last row repeats the last action.
  std::vector<float> rewards;  ///< [steps], unless paths are dropped.
};

enum class Paths : std::uint8_t { dropped, rewards_only, kept };

/// Runs one episode in each of the environment's `lanes`. Starts and noise depend on `rng` alone,
/// so two policies can be compared lane by lane.
std::vector<Rollout> roll_out(Environment& environment, int lanes, Policy& policy, Rng rng,
                              Paths paths = Paths::dropped);

/// Means over rollouts.
struct Score {
  double reward = 0;
  double penalty = 0;
  double steps = 0;
  double entry_rate = 0;  ///< The share of rollouts that leave the data.
};

Score score(const std::vector<Rollout>& rollouts);

}  // namespace inlier
