#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// What the config asks for: its reward, set-points, limits and fallback. Columns are numbered
/// within their own list.
struct TaskOptions {
  struct Bounds {
    int observation = 0;
    std::optional<double> min;
    std::optional<double> max;
    std::optional<double> margin;
    std::string min_schedule;  ///< An expression in the place of `min`, or empty.
    std::string max_schedule;
  };

  std::string reward;  ///< An expression; empty where the reward is logged.
  std::optional<std::string> reward_column;
  std::vector<Variable> setpoints;
  std::map<int, std::string> setpoint_columns;  ///< The headers of those that were logged.
  std::vector<Bounds> limits;
  std::map<int, double> max_change;  ///< From `limits`, and from `data.actions`.
  std::map<int, int> ahead;          ///< From `data.disturbances`.
  bool has_fallback = false;
  bool holds_for_good = false;  ///< The fallback is "hold".
  std::map<int, double> safe_action;
  std::optional<int> hold_steps;
  std::optional<bool> sensor_checks;

  /// `named` has the config's columns, with their names, `max_change` and `ahead` alone. Refuses
  /// names that it lacks or already uses, and reversed bounds.
  void keys(Keys& key, const Spec& named);
};

}  // namespace inlier
