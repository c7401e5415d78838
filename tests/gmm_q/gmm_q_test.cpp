#include "inlier/agents/gmm_q.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "inlier/controller/running_controller.hpp"
#include "inlier/core/error.hpp"
#include "inlier/envs/doya_pendulum.hpp"

namespace inlier {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// States that stay where a reset draws them, so that a test states only what each step pays.
class Game final : public Environment {
 public:
  using Rule = std::function<void(std::span<const float> row, int age, Outcome&)>;

  Game(Spec spec, Rule rule) : spec_(std::move(spec)), rule_(std::move(rule)) {}

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int window() const override { return 1; }

  void reset(int lane, Rng& rng, History& history) override {
    std::vector<float> state(spec_.state_size());
    for (int j = 0; j < spec_.state_size(); ++j) {
      state[j] = static_cast<float>(rng.uniform(spec_.column(j).low, spec_.column(j).high));
    }
    history.start(lane, state);
    age_ = 0;
  }

  void step(const History& history, Rng& /*rng*/, Outcome& outcome) override {
    std::ranges::copy(history.state(0), outcome.next.data());
    outcome.end[0] = ++age_ == 5 ? End::truncated : End::no;
    rule_(history.row(0), age_, outcome);
  }

  void checkpoint(Checkpoint& keep) override { keep("age", age_); }

 private:
  Spec spec_;
  Rule rule_;
  int age_ = 0;
};

Problem game(const Spec& spec, const Game::Rule& rule) {
  return {.spec = spec, .discount = 0.5, .environment = [=](int) {
            return std::make_unique<Game>(spec, rule);
          }};
}

Spec one_lever() {
  return {.observations = {Variable::between("x", 0, 1)},
          .actions = {Variable::between("lever", 0, 1)}};
}

Problem swing_up() {
  const auto plant = std::make_shared<DoyaPendulum>(DoyaPendulum::Options{});
  return {.spec = plant->spec(),
          .discount = GmmQOptions::kDiscount,
          .environment = [plant](int lanes) { return simulate(plant, lanes); }};
}

void finish(GmmQ& agent) {
  Metrics metrics;
  while (agent.progress().done < agent.progress().total) agent.step(metrics);
}

std::vector<float> decide(Policy& policy, const Spec& spec, const std::vector<float>& state) {
  History history(spec, 1, 1);
  history.start(0, state);
  policy.begin(history, 0);
  Matrix action(1, spec.action_size());
  policy.act(history, action);
  return {action.data(), action.data() + action.size()};
}

float learnt_lever(const Problem& problem) {
  GmmQ agent({.episodes = 60}, problem, Rng(1));
  finish(agent);
  return decide(agent.policy(), problem.spec, {0.5})[0];
}

TEST(GmmQ, ResumesBitForBitInMidEpisode) {
  for (GmmQOptions options : {GmmQOptions{}, GmmQOptions::online()}) {
    options.episodes = 5;
    options.capacity = 100;
    GmmQ unbroken(options, swing_up(), Rng(1));
    Metrics metrics;
    for (int step = 0; step < 170; ++step) unbroken.step(metrics);
    GmmQ resumed(options, swing_up(), Rng(2));
    Checkpoint::restore(resumed, Archive::parse(Checkpoint::save(unbroken).serialise(), "saved"));
    finish(unbroken);
    finish(resumed);
    EXPECT_TRUE(Checkpoint::save(resumed) == Checkpoint::save(unbroken));
  }
}

TEST(GmmQ, ItsStateStopsGrowing) {
  GmmQ agent({.episodes = 20, .capacity = 100}, swing_up(), Rng(1));
  finish(agent);
  EXPECT_LE(agent.policy().mixture().size(), 35);
  EXPECT_EQ(Checkpoint::save(agent).tensor("transitions").values<float>().size(), 100 * 5);
}

TEST(GmmQ, SetsSeveralActionsFromADisturbanceAtAnyRewardScale) {
  const Spec spec{
      .observations = {Variable::between("fixed", 7, 7)},
      .disturbances = {Variable::between("weather", 280, 300)},
      .actions = {Variable::between("heat", 0, 100), Variable::between("vent", -1, 0.5)}};
  for (const auto& [scale, offset] : {std::pair(1.0, 0.0), {1000, -1e5}, {0.001, 5}}) {
    const Problem problem = game(spec, [&](auto row, int, Outcome& outcome) {
      const double warmth = (row[1] - 290) / 10;
      outcome.reward[0] = offset + scale * warmth * (row[3] / 1.5 - row[2] / 100 + 2.0 / 3);
    });
    GmmQ agent({.episodes = 100}, problem, Rng(3));
    finish(agent);
    EXPECT_EQ(decide(agent.policy(), spec, {7, 283}), (std::vector<float>{100, -1})) << scale;
    EXPECT_EQ(decide(agent.policy(), spec, {7, 297}), (std::vector<float>{0, 0.5})) << scale;
  }
}

TEST(GmmQ, SubtractsThePenaltyUnderEverySchedule) {
  const auto tempting = [](float penalty) {
    return game(one_lever(), [=](auto row, int, Outcome& outcome) {
      outcome.reward[0] = row[1];
      outcome.penalty[0] = penalty * row[1];
      outcome.outside[0] = row[1] > 0;
    });
  };
  EXPECT_EQ(learnt_lever(tempting(0)), 1);
  for (const auto schedule :
       {PenaltySchedule::ramp, PenaltySchedule::constant, PenaltySchedule::lagrange}) {
    Problem problem = tempting(30);
    problem.penalty_schedule = schedule;
    EXPECT_EQ(learnt_lever(problem), 0);
  }
}

TEST(GmmQ, OnlyTerminationStopsTheBootstrap) {
  // The lever pays a little more, and ends the episode.
  const auto ending = [](End end, float wage) {
    return game(one_lever(), [=](auto row, int, Outcome& outcome) {
      outcome.reward[0] = wage + 0.2F * row[1];
      if (row[1] > 0) outcome.end[0] = end;
    });
  };
  EXPECT_EQ(learnt_lever(ending(End::truncated, 1)), 1);
  EXPECT_EQ(learnt_lever(ending(End::terminated, 1)), 0);
  EXPECT_EQ(learnt_lever(ending(End::terminated, -1)), 1);
}

TEST(GmmQ, DropsAndCountsStepsThatAreNotFinite) {
  const Problem problem = game(one_lever(), [](auto row, int age, Outcome& outcome) {
    outcome.reward[0] = age == 5 ? NAN : row[1];
  });
  EXPECT_EQ(learnt_lever(problem), 1);
  GmmQ agent({}, problem, Rng(1));
  Metrics metrics;
  for (int step = 0; step < 5; ++step) agent.step(metrics);
  metrics.flush(5);
  EXPECT_NE(metrics.find("rollout/steps_not_finite"), nullptr);
}

TEST(GmmQ, ItsExportActsAsItDoes) {
  // Eight actions take two groups of unequal size.
  for (const int actions : {1, 8}) {
    Spec spec{.observations = {Variable::radians("angle"), Variable::between("level", 280, 320)}};
    for (int j = 0; j < actions; ++j) {
      spec.actions.push_back(Variable::between(fmt::format("u{}", j), -j, 2));
    }
    const Problem problem = game(spec, [](auto row, int, Outcome& outcome) {
      outcome.reward[0] = std::sin(row[0]) * (row.back() - 1);
    });
    GmmQ agent({.episodes = 40}, problem, Rng(4));
    finish(agent);
    DeployedPolicy shipped(std::make_shared<const Controller>(
        Controller::around(graph_of(agent.policy(), spec), spec)));
    Rng rng(5);
    int highs = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const std::vector state = {static_cast<float>(rng.uniform(-20, 20)),
                                 trial == 0 ? 3e38F : static_cast<float>(rng.uniform(270, 330))};
      const std::vector<float> action = decide(agent.policy(), spec, state);
      EXPECT_EQ(decide(shipped, spec, state), action);
      highs += action.back() == 2;
    }
    EXPECT_THAT(highs, testing::AllOf(testing::Gt(10), testing::Lt(90)));
  }
}

TEST(GmmQ, RefusesBadOptionsByName) {
  const auto build = [](const char* text) {
    return
        [=] { GmmQ(parse_options<GmmQOptions>(Json::parse(text), "agent"), swing_up(), Rng(1)); };
  };
  const auto names = [](const char* key) { return ThrowsMessage<InputError>(HasSubstr(key)); };
  EXPECT_THAT(build(R"({"floor": {"state": [0.1, 0.1, 0.1]}})"), names("agent.floor.state"));
  EXPECT_THAT(build(R"({"reward_range": [1, 1]})"), names("agent.reward_range"));
  EXPECT_THAT(build(R"({"max_units": 4097})"), names("agent.max_units"));
  EXPECT_THAT(build(R"({"memory": 1})"), names("agent.memory"));
}

TEST(GmmQ, KeysOverrideTheirPreset) {
  const auto options = parse_options<GmmQOptions>({{"levels", 5}, {"preset", "online"}}, "agent");
  EXPECT_EQ(options.levels, 5);
  EXPECT_EQ(options.replays + options.batch_steps, 0);
}

}  // namespace
}  // namespace inlier
