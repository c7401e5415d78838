#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"

namespace inlier {

/// How an episode in a world model begins.
struct Start {
  Matrix rows;    ///< The history, oldest first.
  int known = 1;  ///< How many of those the policy may know.
  int length = 1;
  std::int64_t logged_row = 0;  ///< The newest row's place in the logs, for replaying disturbances.
};
using Starts = std::function<Start(Rng&)>;

/// Starts from logged windows of `part`. Up to half are the first of their episode, and in half
/// the policy starts cold, knowing the newest row alone, as it does after reset().
Starts logged_starts(std::shared_ptr<const Dataset> data, const Part& part, int window, int length);

/// The parts of a learned environment.
struct WorldModel {
  Spec spec;
  /// Lanes are shared out among the members, so that rollouts carry their disagreement.
  std::vector<std::shared_ptr<const Dynamics>> members;
  Reward reward;
  Starts starts;
  /// Optional, [count, n]: one row of it, drawn at random, is added to each prediction.
  Matrix noise;
  /// Optional: the chance that the plant ends the episode.
  Reward termination;
  /// Where the disturbances come from, if there are any.
  std::shared_ptr<const Dataset> logs;
  /// In each episode the model receives every action with a hidden offset, of up to this share of
  /// its range, and a hidden gain that varies three times as much. A policy with history then
  /// learns to cancel them.
  double action_offset = 0;
};

/// Observations are held within their logged range, widened by a quarter on each side. A lane
/// whose prediction is not finite is truncated where it stands, with a reward that is not a number.
std::unique_ptr<Environment> make_model_environment(WorldModel model, int lanes);

}  // namespace inlier
