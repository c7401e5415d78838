#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "inlier/loops/identify.hpp"

namespace inlier {

struct TestOptions {
  double error_rise = 0.15;  ///< The share by which the test may raise the plant's error.
  bool setpoints = false;    ///< Move the loops' set-points, and add nothing to their outputs.
  std::optional<std::int64_t> rows;
  std::optional<int> hold;
  /// By how much the evidence that the logs hold must be multiplied, where that is known.
  double more_evidence = 1;
  /// With `setpoints`, also ramp to the targets that the logs do not cover, whatever that costs.
  bool reach_targets = false;
};

/// What a test is planned from.
struct TestedPlant {
  struct Limit {
    int observation = 0;
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
  };

  /// With the reward's targets, the set-points as they were, and all that each action may do.
  const Dataset& logs;
  std::span<const LoggedLoop> loops;
  std::vector<Limit> limits;
  /// Over the transitions of such logs. Empty where the reward is no formula.
  std::function<double(const Dataset&)> mean_reward;
};

struct TestPlan {
  /// Where a signal's effect was estimated from.
  enum class Basis : std::uint8_t { fitted_model, error_spectrum, none };

  /// Two levels, held for a random number of steps.
  struct Signal {
    int action = 0;
    std::string name;  ///< The action's, or its set-point's.
    double amplitude = 0;
    int hold = 0;          ///< On average.
    std::string bound_by;  ///< What keeps the amplitude from being larger, in a few words.
    Basis basis = Basis::none;
    int observation = 0;
    /// The relative half-width of a 95% interval of that observation's response, once it is done.
    std::optional<double> precision;
  };
  struct Cost {
    double error_rise = 0;         ///< Of the mean absolute error, where it rises most.
    std::optional<double> reward;  ///< Lost in a step.
  };

  std::vector<Signal> signals;
  Matrix moves;  ///< [rows, signals]: what to add.
  /// The mean over the plausible plants, and what nearly all of them would keep within.
  /// Absent where a signal has no basis.
  std::optional<Cost> likely;
  std::optional<Cost> cautious;
  std::vector<std::string> notes;
};

/// The largest signals that keep within the cost and the limits, for as long as it takes to
/// measure each response, and no longer than the logs. Throws InputError if nothing can be moved.
TestPlan plan_test(const TestedPlant& plant, const TestOptions& options, Rng rng);

}  // namespace inlier
