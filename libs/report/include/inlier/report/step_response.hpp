#pragma once

#include <optional>
#include <vector>

#include "inlier/core/matrix.hpp"

namespace inlier {

/// How one observation travels from its first value to a target, in a control engineer's figures.
struct StepResponse {
  /// rows: [steps, width], whose last `actions` columns are the actions.
  StepResponse(Matrix rows, int column, double wanted, int actions);

  [[nodiscard]] double from() const { return path(0, observation); }

  Matrix path;
  int observation;
  double target;
  std::optional<int> rise_steps;      ///< From 10% to 90% of the step, if it gets that far.
  std::optional<int> settling_steps;  ///< Until it stays within 5% of the step, if it does.
  double overshoot = 0;               ///< As a share of the step.
  double final_error = 0;
  std::vector<double> travel;  ///< Each action's summed moves.
};

}  // namespace inlier
