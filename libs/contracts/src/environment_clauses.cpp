#include <set>

#include "clauses.hpp"
#include "inlier/train/collector.hpp"

namespace inlier::contracts {
namespace {

using Recipe = Registry::Environments::Recipe;

constexpr int kLanes = 3;
constexpr int kSteps = 137;
constexpr int kLongestEpisode = 1'000'000;

// An environment under random actions.
struct Walk {
  explicit Walk(const Recipe& recipe)
      : spec(recipe.make(1)->spec()),
        collector(recipe.make(kLanes), kLanes, 1, Rng(1)),
        policy(FunctionPolicy::uniform(spec, Rng(2))) {}

  const Outcome& step() {
    Matrix actions(kLanes, spec.action_size());
    policy.act(collector.ready(), actions);
    return collector.step(actions, metrics);
  }

  // Every state and reward, as bytes.
  Tensor record(int steps) {
    std::vector<float> values;
    for (int i = 0; i < steps; ++i) {
      const Outcome& outcome = step();
      values.insert(values.end(), outcome.next.data(), outcome.next.data() + outcome.next.size());
      values.insert(values.end(), outcome.reward.begin(), outcome.reward.end());
      for (const End end : outcome.end) values.push_back(static_cast<float>(end));
    }
    return Tensor::of(values);
  }

  Spec spec;
  Collector collector;
  FunctionPolicy policy;
  Metrics metrics;
};

void describes_its_columns(const Recipe& recipe) {
  const Spec spec = recipe.make(1)->spec();
  require(spec.observation_size() > 0 && spec.action_size() > 0,
          "it needs an observation and an action");
  std::set<std::string> names;
  for (int i = 0; i < spec.width(); ++i) {
    const Variable& column = spec.column(i);
    require(names.insert(column.name).second, "two columns are named '{}'", column.name);
    require(
        std::isfinite(column.high - column.low) && column.low < column.high && column.deviation > 0,
        "'{}' needs a range, as Variable::between() gives", column.name);
  }
}

void ends_its_episodes(const Recipe& recipe) {
  Walk walk(recipe);
  for (int step = 1; step <= kLongestEpisode; ++step) {
    const Outcome& outcome = walk.step();
    for (int lane = 0; lane < kLanes; ++lane) {
      require(std::isfinite(outcome.reward[lane]), "the reward of step {} is not finite", step);
      for (int i = 0; i < walk.spec.state_size(); ++i) {
        const Variable& column = walk.spec.column(i);
        const float value = outcome.next(lane, i);
        require(std::isfinite(value), "'{}' is {} after step {}", column.name, value, step);
        require(!column.angle || std::abs(value) <= std::numbers::pi_v<float>,
                "the angle '{}' is {}. Pass it through wrap_angle()", column.name, value);
      }
    }
    if (outcome.end.front() != End::no) return;
  }
  throw Error("an episode goes on for over {} steps", kLongestEpisode);
}

void seed_decides(const Recipe& recipe) {
  require(Walk(recipe).record(kSteps) == Walk(recipe).record(kSteps),
          "one seed gives two paths. Draw every random number from the Rng that it is given");
}

void resumes(const Recipe& recipe) {
  constexpr int kPastMostEpisodes = 2000;
  Walk unbroken(recipe);
  Walk resumed(recipe);
  unbroken.record(kSteps);
  transfer(unbroken.collector, resumed.collector);
  resumed.policy = unbroken.policy;
  require(resumed.record(kPastMostEpisodes) == unbroken.record(kPastMostEpisodes),
          "it takes another path once resumed. Keep all that changes in its state");
}

}  // namespace

std::vector<Clause<Registry::Environments>> environment_clauses() {
  return {{"its columns have names and ranges", describes_its_columns},
          {"its episodes are finite", ends_its_episodes},
          {"the seed decides every byte", seed_decides},
          {"resumed equals unbroken", resumes}};
}

}  // namespace inlier::contracts
