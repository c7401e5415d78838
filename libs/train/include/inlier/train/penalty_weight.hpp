#pragma once

#include <algorithm>

#include "inlier/core/agent.hpp"

// The weight on Outcome::penalty. At full weight from the start, the penalty teaches a policy to
// stand still before it has found anything worth moving for.
namespace inlier {

inline double first_penalty_weight(PenaltySchedule schedule) {
  return schedule == PenaltySchedule::constant ? 1 : 0;
}

/// A stretch of training, in shares of the whole.
struct PenaltyStretch {
  double from = 0;
  double to = 0;
  double outside = 0;  ///< The share of its steps that ended outside the data.
};

inline double penalty_weight_after(PenaltySchedule schedule, double weight,
                                   PenaltyStretch stretch) {
  if (schedule == PenaltySchedule::constant) return weight;
  if (schedule == PenaltySchedule::ramp) return std::min(2 * stretch.to, 1.0);
  // Dual ascent towards 1% of steps outside. Each 1% more adds a full weight over the training.
  constexpr double kAllowed = 0.01;
  return std::max(0.0, weight + (stretch.to - stretch.from) * (stretch.outside / kAllowed - 1));
}

}  // namespace inlier
