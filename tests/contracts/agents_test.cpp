// What every registered agent must do.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include "inlier/envs/collect.hpp"
#include "inlier/envs/expression.hpp"
#include "inlier/envs/model_environment.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/nn/deployed.hpp"
#include "inlier/nn/torchscript.hpp"
#include "inlier/pipeline/builtins.hpp"
#include "inlier/train/rollouts.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {
namespace {

constexpr int kSteps = 300;

std::vector<std::string> agent_kinds() {
  const Registry registry = builtins();
  std::vector<std::string> names;
  for (const auto& kind : registry.agents.kinds()) names.push_back(kind.name);
  return names;
}

// A linear model of the pendulum, with a window of history.
class EveryAgent : public ::testing::TestWithParam<std::string> {
 protected:
  EveryAgent() {
    const auto plant = simulate(std::make_shared<Pendulum>(Pendulum::Options{}), 1);
    problem.logs =
        std::make_shared<const Dataset>(collect(*plant, nullptr, {.episodes = 10}, Rng(1)));
    problem.spec = problem.logs->spec;
    problem.window = 5;
    problem.training = whole(*problem.logs);
    problem.reward = reward_from("-theta^2", problem.spec);
    const LeastSquares sums(*problem.logs, anchors(problem.training, 2, 1), 2);
    const WorldModel model{problem.spec,
                           {std::make_shared<LinearModel>(sums.solve())},
                           problem.reward,
                           logged_starts(problem.logs, problem.training, problem.window, 30)};
    problem.environment = [model](int lanes) { return make_model_environment(model, lanes); };
  }

  std::unique_ptr<Agent> agent_after(int steps, std::uint64_t seed = 1) {
    Keys keys(nullptr, "agent");
    std::unique_ptr<Agent> agent =
        builtins().agents.read(keys, GetParam()).make(problem, Rng(seed));
    advance(*agent, steps);
    return agent;
  }

  static void advance(Agent& agent, int steps) {
    Metrics metrics;
    for (int step = 0; step < steps; ++step) agent.step(metrics);
  }

  Problem problem;
};
INSTANTIATE_TEST_SUITE_P(Contracts, EveryAgent, ::testing::ValuesIn(agent_kinds()));

TEST_P(EveryAgent, TheSeedDecidesEveryByte) {
  const Archive first = agent_after(kSteps)->policy().script().data;
  EXPECT_TRUE(first == agent_after(kSteps)->policy().script().data);
  EXPECT_FALSE(first == agent_after(kSteps, 2)->policy().script().data);
}

TEST_P(EveryAgent, ResumedEqualsUninterrupted) {
  constexpr int kInMidEpisode = 137;
  const std::string saved = Checkpoint::save(*agent_after(kInMidEpisode)).serialise();
  const std::unique_ptr<Agent> resumed = agent_after(0);
  Checkpoint::restore(*resumed, Archive::parse(saved, "saved"));
  advance(*resumed, kSteps - kInMidEpisode);
  EXPECT_TRUE(Checkpoint::save(*resumed) == Checkpoint::save(*agent_after(kSteps)));
}

TEST_P(EveryAgent, TheExportActsAsTheAgentDoesWarmAndCold) {
  constexpr int kLanes = 40;
  const std::unique_ptr<Agent> agent = agent_after(kSteps);
  Policy& policy = agent->policy();
  const Script script =
      nn::deployed_policy(problem.spec, policy.window(), policy.script(), std::nullopt);
  const auto exported = nn::load_policy(nn::compile(script, policy.window()), "policy.pt");
  const double tolerance = 1e-5 * (problem.spec.actions[0].high - problem.spec.actions[0].low);

  History history(problem.spec, kLanes, problem.window);
  Rng rng(1);
  for (int lane = 0; lane < kLanes; ++lane) problem.environment(kLanes)->reset(lane, rng, history);
  Matrix ours(kLanes, 1);
  Matrix theirs = ours;
  policy.act(history, ours);
  exported->act(history, theirs);
  EXPECT_LE((ours - theirs).cwiseAbs().maxCoeff(), tolerance);

  // The stateful `forward` keeps the same history.
  const auto plant = simulate(std::make_shared<Pendulum>(Pendulum::Options{.steps = 12}), 1);
  const Matrix path = roll_out(*plant, 1, policy, rng, Paths::kept).front().path;
  for (int step = 0; step < 12; ++step) {
    EXPECT_NEAR(exported->forward(path.block(step, 0, 1, 2))(0, 0), path(step, 2), tolerance);
  }
}

}  // namespace
}  // namespace inlier
