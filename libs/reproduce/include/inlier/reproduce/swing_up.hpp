#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/envs/doya_pendulum.hpp"

// The GMM Q-learning paper does not define convergence, so this test is ours.
namespace inlier {

/// The mean return of a policy from value iteration on a 400 x 401 grid.
inline constexpr double kSwingUpCeiling = 846;
inline constexpr int kPassesToConverge = 5;

/// Ten seconds from rest at each of eight angles.
struct SwingUpTest {
  bool passed = true;                ///< Every run kept cos theta >= 0.95 through its last 3 s.
  double mean_return = 0;            ///< The sum of cos theta over a run's 1,000 ticks.
  std::vector<double> from_hanging;  ///< Theta at each tick of the run that starts at pi.
};

SwingUpTest test_swing_up(const DoyaPendulum::Options& plant, Policy& policy, Rng rng);

/// One seed of gmm-q on doya-pendulum, tested after every episode.
struct SwingUpRun {
  std::optional<int> converged;  ///< The first of five passing episodes in a row, counted from 1.
  int units = 0;                 ///< At the fifth of those, or else at the end.
  std::vector<double> returns;
  std::vector<bool> passes;
  std::vector<double> from_hanging;  ///< Of the last test.
};

enum class RunUntil : std::uint8_t { converged, last_episode };

/// config: `env`, `discount` and `agent`, as `inlier run` takes them but without their `kind`.
SwingUpRun run_swing_up(const Json& config, int episodes, RunUntil until, Rng rng);

/// The config of "paper", "paper-held", "online" or "default", with its own forgetting rule.
Json swing_up_config(const std::string& setting);

void to_json(Json& json, const SwingUpRun& run);

}  // namespace inlier
