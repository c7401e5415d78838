#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inlier/core/keys.hpp"

namespace inlier {

/// A Gaussian's deviations, as shares of each variable's range. A list of one serves every column.
struct Deviations {
  std::vector<double> state;
  std::vector<double> action;
  double value = 0;
  void keys(Keys& key);
};

/// Values here are shares of their range: 0 is the worst reward for ever, and 1 the best.
struct GmmQOptions {
  static constexpr double kDiscount = 0.96;

  /// The settings that suit learning from each transition once, as the paper does.
  static GmmQOptions online();

  std::string preset = "replay";
  std::optional<int> episodes;
  std::vector<double> reward_range;

  int levels = 2;
  double exploration = 0.2;
  double novelty = 0.25;

  int initial_units = 25;
  double initial_value = 0.9;
  double initial_weight = 0.1;
  Deviations initial = {{0.2}, {0.2}, 0.2};
  Deviations floor = {{}, {0.45}, 0.004};  ///< With no `state`, it narrows as max_units grows.

  std::string forgetting = "matched";
  double memory = 5;
  double memory_growth = 0.0003;
  double trace_rate = 0;

  std::optional<int> max_units;
  double error_gate = 0.02;
  std::optional<double> density_gate;
  Deviations added = {{0.06}, {0.35}, 0.05};

  int replays = 10;
  int batch_steps = 10;
  int capacity = 4096;

  void keys(Keys& key);
};

}  // namespace inlier
