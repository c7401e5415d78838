#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inlier/core/rng.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// What runs a built-in plant while it is logged, for one episode. Unlike a Policy, it may be
/// random and may remember the whole episode.
class LoggingController {
 public:
  virtual ~LoggingController() = default;
  /// state: [n + d]. action: [m], within its bounds.
  virtual void act(std::span<const float> state, Rng& rng, std::span<float> action) = 0;
};

/// Draws every action uniformly within its bounds.
std::unique_ptr<LoggingController> random_controller(const Spec& spec);

/// One action, set from one observation by a PI law.
struct Loop {
  int observation = 0;
  double low = 0;  ///< The range of its operating points.
  double high = 0;
  double bias = 0;            ///< The action at no error, before any is integrated.
  double gain = 0;            ///< Action for each unit of error.
  double integral_steps = 1;  ///< In which a steady error doubles the proportional action.
  double dither = 0;          ///< The largest test signal that is added to the action.
};

/// One loop for each action. An operating point lasts 50 steps on average, and a level of dither 3.
/// `excitation` scales the dither and, up to 1, the spread of the operating points: with 0, each
/// loop holds the middle of its range.
std::unique_ptr<LoggingController> pi_controller(const Spec& spec, std::vector<Loop> loops,
                                                 double excitation);

}  // namespace inlier
