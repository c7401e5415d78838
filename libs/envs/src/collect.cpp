#include "inlier/envs/collect.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"
#include "inlier/envs/plant.hpp"
#include "inlier/task/expression.hpp"

namespace inlier {

Dataset collect(Environment& environment, Policy* policy, const CollectOptions& options, Rng rng) {
  const Spec& spec = environment.spec();
  Expression stop(options.stop_when.empty() ? "0" : options.stop_when, spec.names(), "--stop-when");
  History history(spec, 1,
                  std::max(environment.window(), policy != nullptr ? policy->window() : 1));
  Outcome outcome(spec, 1);
  Matrix action(1, spec.action_size());
  Dataset data{.spec = spec};
  std::vector<float> values;
  std::vector<float> rewards;

  for (std::int64_t episode = 0; episode < options.episodes; ++episode) {
    const std::int64_t begin = std::ssize(rewards);
    environment.reset(0, rng, history);
    if (policy != nullptr) policy->begin(history, 0);
    const std::unique_ptr<LoggingController> controller = logging_controller(environment);
    End end = End::no;
    while (true) {
      if (policy != nullptr) {
        policy->act(history, action);
      } else {
        controller->act(history.state(0), rng, row_span(action, 0));
      }
      history.choose(action);
      if (stop(history.row(0)) != 0) break;
      values.insert(values.end(), history.row(0).begin(), history.row(0).end());
      rewards.push_back(0);
      if (end == End::terminated) break;  // Only for this last state was it kept going.
      environment.step(history, rng, outcome);
      history.push(outcome.next);
      rewards.back() = outcome.reward[0];
      end = outcome.end[0];
      if (end == End::truncated) break;
    }
    if (std::ssize(rewards) > begin) {
      data.episodes.push_back({begin, std::ssize(rewards), end == End::terminated});
    }
  }
  if (rewards.empty()) throw InputError("--stop-when holds at every start, so there are no rows.");
  data.rows = Eigen::Map<Matrix>(values.data(), std::ssize(rewards), spec.width());
  data.rewards = Eigen::Map<Vector>(rewards.data(), std::ssize(rewards));
  return data;
}

}  // namespace inlier
