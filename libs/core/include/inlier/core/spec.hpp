#pragma once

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
  double deviation = 1;  ///< Positive: 1 for a column that never moves.

  /// For a plant without logs: the moments of a uniform spread over the range.
  static Variable between(std::string name, double low, double high);
  static Variable radians(std::string name);
};

/// What a row holds: n observations, then d disturbances, then m actions. The first n + d
/// columns are the *state*, which is what a policy sees.
struct Spec {
  std::vector<Variable> observations;
  std::vector<Variable> disturbances;
  std::vector<Variable> actions;

  [[nodiscard]] int observation_size() const { return static_cast<int>(observations.size()); }
  [[nodiscard]] int state_size() const {
    return static_cast<int>(observations.size() + disturbances.size());
  }
  [[nodiscard]] int action_size() const { return static_cast<int>(actions.size()); }
  [[nodiscard]] int width() const { return state_size() + action_size(); }

  [[nodiscard]] const Variable& column(int index) const;
  [[nodiscard]] Variable& column(int index);
  /// Every column's name, in row order.
  [[nodiscard]] std::vector<std::string> names() const;

  void checkpoint(Checkpoint& keep);
};

void to_json(Json& json, const Spec& spec);
void from_json(const Json& json, Spec& spec);

}  // namespace inlier
