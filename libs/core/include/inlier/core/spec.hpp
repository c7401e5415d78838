#pragma once

#include <span>
#include <string>
#include <vector>

#include "inlier/core/json.hpp"

namespace inlier {

class Checkpoint;

/// One column of a plant, in the log's units.
struct Variable {
  std::string name;
  bool angle = false;  ///< Radians; rows hold it wrapped to [-pi, pi].
  double low = 0;      ///< The logged range. For an action, the bounds that a policy keeps to.
  double high = 0;
  double mean = 0;
  double deviation = 1;   ///< Positive: 1 for a column that never moves.
  double max_change = 0;  ///< The most that an action may move in one step; 0 for no bound.
  std::string unit;       ///< Only ever shown; may be empty.

  /// For a plant without logs: the moments of a uniform spread over the range.
  static Variable between(std::string name, double low, double high);
  static Variable radians(std::string name);
};

/// The value at which the reward wants an observation: `offset + slope * state[source]`.
struct Target {
  int observation = 0;
  int source = 0;  ///< A disturbance or a set-point. A fixed target has a slope of 0.
  double slope = 0;
  double offset = 0;

  [[nodiscard]] double in(std::span<const float> state) const {
    return offset + slope * state[source];
  }
};

/// What a row holds: n observations, then the disturbances and the set-points (d in all), then m
/// actions. The first n + d columns are the *state*, which is what a policy sees.
struct Spec {
  std::vector<Variable> observations;
  std::vector<Variable> disturbances;
  std::vector<Variable> actions;
  std::vector<Variable> setpoints;  ///< Values that the operator gives at run time.
  std::vector<Target> targets;

  [[nodiscard]] int observation_size() const { return static_cast<int>(observations.size()); }
  /// The state less its set-points: what the plant's sensors give.
  [[nodiscard]] int measured_size() const {
    return static_cast<int>(observations.size() + disturbances.size());
  }
  [[nodiscard]] int state_size() const {
    return measured_size() + static_cast<int>(setpoints.size());
  }
  [[nodiscard]] int action_size() const { return static_cast<int>(actions.size()); }
  [[nodiscard]] int width() const { return state_size() + action_size(); }

  [[nodiscard]] const Variable& column(int index) const;
  [[nodiscard]] Variable& column(int index);
  /// Every column's name, in row order.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The plant's own columns: no set-points, targets or bounds on moves.
  [[nodiscard]] Spec plant() const;
  /// For fingerprints: no result depends on what a unit is called.
  [[nodiscard]] Spec without_units() const;

  void checkpoint(Checkpoint& keep);
};

void to_json(Json& json, const Spec& spec);
void from_json(const Json& json, Spec& spec);

}  // namespace inlier
