#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inlier/controller/alarms.hpp"
#include "inlier/controller/nameplate.hpp"
#include "inlier/controller/sensor_checks.hpp"
#include "inlier/core/graph.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// The version of policy.safetensors and of policy.pt's members.
inline constexpr int kControllerFormat = 2;

/// What surrounds a policy on the plant.
struct Safeguards {
  /// The columns with the ranges that the user gave, where those are wider than the policy's own:
  /// set-points that raise no alarm, and actions that a hand-over or the fallback may use.
  std::optional<Spec> accepted;
  /// Without them only a value that is not finite has failed, and no disturbance has a substitute.
  std::optional<SensorChecks> sensors;
  /// Whether the logs cover a state, [1, n + d] less its set-points. A run on-line has none.
  std::function<graph::Value(graph::Value)> covers;

  /// For how many steps the fallback holds the last action, before it moves to the safe one.
  int hold_steps = 0;
  /// By an action's place. One that is not here is held for good.
  std::map<int, double> safe_action;
  /// Whether the safe action also takes over outside the data, at once.
  bool falls_back_outside = false;

  /// The most that integral action may add to an action, as a share of its range. It makes resting
  /// at the targets an equilibrium, whatever action that takes, so that no offset remains.
  double trim = 0;
  /// By an observation's place, the range that is clear of its limits. The trim keeps within it.
  std::map<int, std::pair<double, double>> clear;
};

/// How the logs were kept.
struct LogUnits {
  double interval = 0;
  std::vector<double> offsets;  ///< For each column of a row, or empty.
};

/// All that runs on the plant, as data. With S inputs, m actions and a window of W, its graph has:
///
///     step(observation[1, S], state)            -> action[1, m], next_state, alarms, faults[1, S]
///     observe(observation, state, action[1, m]) -> next_state
///     status(observation, state)                -> alarms, less kPolicyFault
///     act(observations[W, S], actions[max(W - 1, 1), m]) -> action
///     in_data(observation)                      -> 0 or 1, where there is a region
///
/// A state of zeros is a reset. `faults` holds the alarms of each input. Values have their offsets
/// subtracted. For any input, actions keep to their bounds, bands, rest times and `max_change`.
struct Controller {
  /// `policy` is as graph_of() gives it.
  static Controller around(const graph::Graph& policy, const Spec& spec,
                           const Safeguards& safeguards = {}, const LogUnits& units = {});

  /// The contents of policy.safetensors.
  [[nodiscard]] Archive to_archive() const;
  /// Throws InputError, naming `source`, if it is damaged or of another format.
  static Controller from_archive(const Archive& archive, const std::string& source);

  [[nodiscard]] int window() const;
  /// The numbers in a state.
  [[nodiscard]] int state_size() const;

  Spec spec;
  graph::Graph graph;
  Nameplate nameplate;
};

}  // namespace inlier
