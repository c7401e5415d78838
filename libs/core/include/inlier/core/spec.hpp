#pragma once

#include <span>
#include <string>
#include <vector>

#include "inlier/core/json.hpp"

namespace inlier {

class Checkpoint;

/// Values that an action may take, from `low` to `high`. A level is a band without width.
struct Band {
  double low = 0;
  double high = 0;
  bool operator==(const Band&) const = default;
};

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

  /// For a discrete action: what it may take, in rising order and within `low` to `high`.
  std::vector<Band> bands;
  double off = 0;  ///< The level at which a discrete action is off.
  int min_on = 0;  ///< The fewest steps that it stays on, and off.
  int min_off = 0;
  int ahead = 0;  ///< The steps for which a disturbance is known in advance.

  [[nodiscard]] bool is_discrete() const { return !bands.empty(); }
  /// What an action stands at before the first row that is known: its mean. For a discrete action
  /// it is near off but in no band, so that it is neither on nor off.
  [[nodiscard]] double resting() const;

  /// For a plant without logs: the moments of a uniform spread over the range.
  static Variable between(std::string name, double low, double high);
  static Variable radians(std::string name);
  /// Off is the level 0, or else the lowest.
  static Variable with_levels(std::string name, std::vector<double> levels);
  /// `off` lies outside the range.
  static Variable off_or_between(std::string name, double off, double low, double high);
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

/// What a row holds: n observations, then the disturbances, the set-points and the forecasts (d in
/// all), then m actions. The first n + d columns are the *state*, which is what a policy sees.
struct Spec {
  std::vector<Variable> observations;
  std::vector<Variable> disturbances;
  std::vector<Variable> actions;
  std::vector<Variable> setpoints;  ///< Values that the operator gives at run time.
  std::vector<Target> targets;
  /// The disturbances' coming values: by disturbance, nearest first. look_ahead() lists them.
  std::vector<Variable> forecasts;

  [[nodiscard]] int observation_size() const { return static_cast<int>(observations.size()); }
  /// The state less its set-points and forecasts: what the plant's sensors give.
  [[nodiscard]] int measured_size() const {
    return static_cast<int>(observations.size() + disturbances.size());
  }
  /// Where the set-points end.
  [[nodiscard]] int first_forecast() const {
    return measured_size() + static_cast<int>(setpoints.size());
  }
  [[nodiscard]] int state_size() const {
    return first_forecast() + static_cast<int>(forecasts.size());
  }
  [[nodiscard]] int action_size() const { return static_cast<int>(actions.size()); }
  [[nodiscard]] int width() const { return state_size() + action_size(); }
  /// The width less the forecasts, which add little to what there is to learn.
  [[nodiscard]] int present_width() const { return first_forecast() + action_size(); }

  /// Whether some action has levels or an off value. A policy then has no slope by its weights.
  [[nodiscard]] bool has_discrete_action() const;
  /// The rows of history in which the rest times and the bounds on moves can be seen.
  [[nodiscard]] int least_window() const;
  /// Makes a disturbance known `steps` in advance, as the columns NAME_ahead_1 and so on.
  void look_ahead(int disturbance, int steps);

  [[nodiscard]] const Variable& column(int index) const;
  [[nodiscard]] Variable& column(int index);
  /// Every column's name, in row order.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The plant's own columns: no set-points, forecasts, targets or rules on commands.
  [[nodiscard]] Spec plant() const;
  /// For fingerprints: no result depends on what a unit is called.
  [[nodiscard]] Spec without_units() const;

  void checkpoint(Checkpoint& keep);
};

void to_json(Json& json, const Spec& spec);
void from_json(const Json& json, Spec& spec);

}  // namespace inlier
