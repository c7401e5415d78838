#include "pendulum_tally.hpp"

#include <algorithm>

#include "inlier/envs/pendulum.hpp"
#include "inlier/train/rollouts.hpp"

namespace inlier {
namespace {

std::vector<Rollout> episodes_from(const char* start, int episodes, Policy& policy, Rng rng) {
  const auto plant =
      simulate(std::make_shared<Pendulum>(Pendulum::Options{.start = start}), episodes);
  return roll_out(*plant, episodes, policy, rng, Paths::kept);
}

bool enters(const Rollout& rollout) {
  return std::ranges::any_of(rollout.path.col(0), Pendulum::in_band);
}

bool ends_upright(const Rollout& rollout) {
  return rollout.path.col(0).tail(20).cwiseAbs().maxCoeff() < 0.3F;
}

template <class Holds>
double share(const std::vector<Rollout>& rollouts, Holds holds) {
  return static_cast<double>(std::ranges::count_if(rollouts, holds)) /
         static_cast<double>(rollouts.size());
}

}  // namespace

int angle_bin(double theta) {
  return std::clamp(static_cast<int>((theta / (2 * std::numbers::pi) + 0.5) * kAngleBins), 0,
                    kAngleBins - 1);
}

PendulumTally tally_pendulum(Policy& stochastic, Policy& deterministic, int episodes, Rng rng) {
  PendulumTally tally;
  std::vector<Rollout> anywhere = episodes_from("gymnasium", episodes, stochastic, rng);
  double left = 0;
  double right = 0;
  for (const Rollout& rollout : anywhere) {
    for (const float theta : rollout.path.col(0)) {
      left += std::sin(theta) > 0.9 ? 1 : 0;
      right += std::sin(theta) < -0.9 ? 1 : 0;
      tally.angles[angle_bin(theta)] += 1.0 / static_cast<double>(episodes * rollout.path.rows());
    }
  }
  tally.left_share = left / std::max(left + right, 1.0);
  std::erase_if(anywhere,
                [](const Rollout& rollout) { return Pendulum::in_band(rollout.path(0, 0)); });
  tally.entering = share(anywhere, enters);

  const std::vector<Rollout> avoidable = episodes_from("avoidable", episodes, deterministic, rng);
  tally.avoidable_entering = share(avoidable, enters);
  tally.avoidable_return = score(avoidable).reward;
  tally.upright = share(avoidable, ends_upright);
  tally.return_from_rest = episodes_from("rest", 1, deterministic, rng).front().reward;
  return tally;
}

}  // namespace inlier
