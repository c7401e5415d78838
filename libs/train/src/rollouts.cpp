#include "inlier/train/rollouts.hpp"

#include <algorithm>

namespace inlier {

std::vector<Rollout> roll_out(Environment& environment, int lanes, Policy& policy, Rng rng,
                              Paths paths) {
  const Spec& spec = environment.spec();
  History history(spec, lanes, std::max(environment.window(), policy.window()));
  for (int lane = 0; lane < lanes; ++lane) {
    environment.reset(lane, rng, history);
    policy.begin(history, lane);
  }

  std::vector<Rollout> rollouts(lanes);
  std::vector<std::vector<float>> rows(lanes);
  std::vector<bool> running(lanes, true);
  const auto keep_newest_row = [&](int lane) {
    if (paths != Paths::kept) return;
    rows[lane].insert(rows[lane].end(), history.row(lane).begin(), history.row(lane).end());
  };
  Outcome outcome(spec, lanes);
  Matrix actions(lanes, spec.action_size());
  // Lanes that have ended idle on until the last one has.
  for (int left = lanes; left > 0;) {
    policy.act(history, actions);
    history.choose(actions);
    environment.step(history, rng, outcome);
    for (int lane = 0; lane < lanes; ++lane) {
      if (running[lane]) keep_newest_row(lane);
    }
    history.push(outcome.next);
    for (int lane = 0; lane < lanes; ++lane) {
      if (!running[lane]) continue;
      Rollout& rollout = rollouts[lane];
      rollout.reward += outcome.reward[lane];
      rollout.penalty += outcome.penalty[lane];
      rollout.steps_outside += outcome.outside[lane];
      ++rollout.steps;
      if (rollout.steps_outside == 1 && outcome.outside[lane] != 0)
        rollout.first_outside = rollout.steps;
      if (paths != Paths::dropped) rollout.rewards.push_back(outcome.reward[lane]);
      if (outcome.end[lane] == End::no) continue;
      running[lane] = false;
      --left;
      keep_newest_row(lane);
      rollout.path = Eigen::Map<Matrix>(rows[lane].data(), std::ssize(rows[lane]) / spec.width(),
                                        spec.width());
      rows[lane] = std::vector<float>();
    }
  }
  return rollouts;
}

Score score(const std::vector<Rollout>& rollouts) {
  Score result;
  const auto count = static_cast<double>(rollouts.size());
  for (const Rollout& rollout : rollouts) {
    result.reward += rollout.reward / count;
    result.penalty += rollout.penalty / count;
    result.steps += rollout.steps;
    result.entry_rate += rollout.steps_outside > 0 ? 1 : 0;
  }
  result.steps /= count;
  result.entry_rate /= count;
  return result;
}

}  // namespace inlier
