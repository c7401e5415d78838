#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"
#include "inlier/envs/actuator_faults.hpp"

namespace inlier {

/// How an episode in a world model begins.
struct Start {
  Matrix rows;    ///< The history, oldest first.
  int known = 1;  ///< How many of those the policy may know.
  int length = 1;
  std::int64_t logged_row = 0;  ///< The newest row's place in the logs, for replaying disturbances.
};
using Starts = std::function<Start(Rng&)>;

/// From that logged row, with up to `reach` rows of history, all of them known.
Start start_at(const Dataset& data, std::int64_t row, int reach, int length);

/// Starts from logged windows of `part`. Up to half are the first of their episode, and in half
/// the policy starts cold, knowing the newest row alone, as it does after reset(). In the others it
/// knows up to `reach` rows, or `window` if that is more. With `from_rest`, an episode's first
/// start is its very first row, as if the plant had rested there.
Starts logged_starts(std::shared_ptr<const Dataset> data, const Part& part, int window, int length,
                     int reach = 0, bool from_rest = false);

/// The same starts, with their set-points drawn anew.
Starts with_drawn_setpoints(Starts starts, const Spec& spec);

/// The parts of a learned environment.
struct LearnedPlant {
  /// Of `starts`, `reward` and `logs`. `members` and `termination` see those of Spec::plant().
  Spec spec;
  /// Lanes are shared out among the members, so that rollouts carry their disagreement. With
  /// fewer lanes than members, each episode draws its member.
  std::vector<std::shared_ptr<const Dynamics>> members;
  Reward reward;
  Starts starts;
  /// Optional, [count, n]: one row of it, drawn at random, is added to each prediction, times
  /// the spread that the member gives there.
  Matrix noise;
  /// Optional: the chance that the plant ends the episode.
  Reward termination;
  /// Where the disturbances come from. Without it, they stay as they are.
  std::shared_ptr<const Dataset> logs;
  ActuatorFaults::Options faults;
  /// The chance that a step is followed by new set-points.
  double setpoint_change = 0;
  /// Optional, by observation: the steps for which a policy sees each of its readings.
  std::vector<int> report_steps;
};

/// Observations are held within their logged range, widened by a quarter on each side. A lane
/// whose prediction is not finite is truncated where it stands, with a reward that is not a number.
/// A caller that needs to know the hidden faults gives its own `faults`.
std::unique_ptr<Environment> make_model_environment(
    LearnedPlant model, int lanes, std::shared_ptr<ActuatorFaults> faults = nullptr);

}  // namespace inlier
