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
  static constexpr double kDiscount = 0.93;

  /// The settings that suit learning from each transition once, as the paper does.
  static GmmQOptions online();

  std::string preset = "replay";
  std::optional<int> episodes;
  std::vector<double> reward_range;

  int levels = 2;
  double exploration = 0.5;
  double novelty = 0;

  int initial_units = 20;
  double initial_value = 1;
  double initial_weight = 0.1;
  Deviations initial = {{0.2}, {0.2}, 0.2};
  Deviations floor = {{0.018}, {0.45}, 0.004};

  std::string forgetting = "matched";
  double memory = 5;
  double memory_growth = 0.0003;

  int max_units = 35;
  double error_gate = 0.1;
  std::optional<double> density_gate;
  Deviations added = {{0.03}, {0.15}, 0.04};

  int replays = 10;
  int batch_steps = 10;
  int capacity = 4096;

  void keys(Keys& key);
};

}  // namespace inlier
