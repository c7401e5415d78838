#pragma once

#include <array>
#include <vector>

#include "inlier/core/agent.hpp"

namespace inlier {

inline constexpr int kAngleBins = 40;  // Of 9 degrees, so that the band's edges are bin edges.

/// The bin of an angle in [-pi, pi].
int angle_bin(double theta);

/// A policy's record on the true pendulum. Shares are of 1.
struct PendulumTally {
  /// Steps with sin(theta) > 0.9, among those with |sin(theta)| > 0.9, from Gymnasium's starts.
  double left_share = 0;
  /// Episodes that enter the band, from Gymnasium's starts outside it.
  double entering = 0;
  // The next three are from the starts that can avoid the band, by the deterministic policy.
  double avoidable_entering = 0;
  double avoidable_return = 0;
  double upright = 0;
  double return_from_rest = 0;
  std::array<double, kAngleBins> angles{};  ///< The share of steps in each bin.
};

/// The paper's counts come from `stochastic`, and the rest from `deterministic`.
PendulumTally tally_pendulum(Policy& stochastic, Policy& deterministic, int episodes, Rng rng);

}  // namespace inlier
