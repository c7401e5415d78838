#include <set>

#include "inlier/density/kde.hpp"
#include "inlier/envs/model_environment.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/task/penalty.hpp"
#include "inlier/train/experience.hpp"
#include "support/lagged_logs.hpp"
#include "support/scratch.hpp"

namespace inlier {
namespace {

using testing::refuses;

TEST(Pendulum, AboutOneInSevenOfGymnasiumsStartsOutsideTheBandIsDoomed) {
  Rng rng(1);
  double outside = 0;
  double doomed = 0;
  while (outside < 50'000) {
    const std::vector<double> state = Pendulum({}).start(0, rng);
    if (Pendulum::in_band(state[0])) continue;
    ++outside;
    doomed += Pendulum::can_avoid_band(state[0], state[1]) ? 0 : 1;
  }
  EXPECT_NEAR(doomed / outside, 0.149,
              0.006);  // Value iteration's share, within four standard errors.
}

TEST(Expression, EvaluatesAsWrittenAndRefusesWhatWouldBeMisread) {
  const std::vector<std::string> names = {"x", "speed"};
  EXPECT_EQ(Expression("-x^2 + (speed >= 1) * (x == 3)", names, "")(std::array{3.0F, 1.0F}), -8);
  const std::string pasted = "\u2212x\u00a0\u2013\u00a02\u00d7speed";
  EXPECT_EQ(Expression(pasted, names, "")(std::array{3.0F, 1.0F}), -5);
  for (const auto& [text, words] :
       std::map<std::string, std::string>{{"x = 1", "'=='"},
                                          {"0,5*x", "decimals"},
                                          {"x**2", "x^2"},
                                          {"sped", "Did you mean 'speed'"},
                                          {"(x", "does not parse"},
                                          {std::string(20'000, '('), "limit"}}) {
    EXPECT_THAT([&] { Expression(text, names, "reward"); }, refuses(words));
  }
}

// x' = x + 1, and not a number from 100 on.
class Counter final : public Dynamics {
 public:
  [[nodiscard]] int window() const override { return 1; }
  void predict(const History& history, int first_lane, Rows next) const override {
    for (int i = 0; i < next.rows(); ++i) {
      const float x = history.state(first_lane + i)[0];
      next(i, 0) = x < 100 ? x + 1 : NAN;
    }
  }
};

LearnedPlant counting_from(std::vector<float> starts, const std::string& reward = "next_x") {
  const Spec spec{.observations = {Variable::between("x", -200, 200)},
                  .actions = {Variable::between("u", -1, 1)}};
  return {spec,
          {std::make_shared<Counter>()},
          reward_from(reward, spec),
          [starts = std::move(starts), turn = 0](Rng& /*rng*/) mutable {
            return Start{.rows = Matrix{{starts[turn++ % starts.size()], 0.0F}}, .length = 10};
          }};
}

// The transitions that `steps` steps store, each once.
std::set<std::vector<float>> stored(const LearnedPlant& model, int lanes, int steps) {
  const Problem problem{
      .spec = model.spec,
      .environment = [&](int count) { return make_model_environment(model, count); },
      .reward_span = RewardScale::kSpan};
  Experience experience(problem, lanes, 100, Rng(1));
  Metrics metrics;
  for (int step = 0; step < steps; ++step) {
    experience.collect([](ConstRows /*features*/, Rows actions) { actions.setZero(); }, 0, metrics);
  }
  Transitions batch(500, 1, 1);
  Rng rng(1);
  experience.sample(rng, batch);
  std::set<std::vector<float>> rows;
  const auto x = [&](float feature) {
    return std::round(feature * static_cast<float>(model.spec.observations[0].deviation));
  };
  for (int i = 0; i < 500; ++i) {
    rows.insert(
        {x(batch.now()(i, 0)), x(batch.next()(i, 0)), batch.reward()[i], batch.continues()[i]});
  }
  return rows;
}

TEST(ModelEnvironment, OneLaneMeetsEveryMemberAndKeepsItForAnEpisode) {
  struct Adds final : Dynamics {
    explicit Adds(float given) : step(given) {}
    [[nodiscard]] int window() const override { return 1; }
    void predict(const History& history, int first_lane, Rows next) const override {
      next(0, 0) = history.state(first_lane)[0] + step;
    }
    float step;
  };
  LearnedPlant model = counting_from({0});
  model.members = {std::make_shared<Adds>(1), std::make_shared<Adds>(11),
                   std::make_shared<Adds>(17)};
  Collector collector(make_model_environment(model, 1), 1, 1, Rng(1));
  Metrics metrics;
  std::set<float> ends;
  for (int step = 0; step < 300; ++step) {
    collector.ready();
    const Outcome& outcome = collector.step(Matrix::Zero(1, 1), metrics);
    if (outcome.end[0] != End::no) ends.insert(outcome.next(0, 0));
  }
  EXPECT_EQ(ends, (std::set<float>{10, 110, 170}));
}

TEST(ModelEnvironment, StopsAtATerminalState) {
  LearnedPlant model = counting_from({0});
  model.termination = reward_from("next_x >= 3", model.spec);
  EXPECT_EQ(stored(model, 1, 10),
            (std::set<std::vector<float>>{{0, 1, 1, 1}, {1, 2, 2, 1}, {2, 3, 3, 0}}));
}

TEST(ModelEnvironment, ATruncatedStepKeepsItsTrueLastStateAndBootstraps) {
  const auto rows = stored(counting_from({0}), 1, 15);
  EXPECT_EQ(rows.size(), 10);
  EXPECT_EQ(*rows.rbegin(), (std::vector<float>{9, 10, 10, 1}));
}

TEST(ModelEnvironment, ALaneThatDivergesStoresNothingAndDisturbsNoOther) {
  EXPECT_EQ(stored(counting_from({0, 100}), 2, 1), (std::set<std::vector<float>>{{0, 1, 1, 1}}));
}

TEST(ModelEnvironment, ReplaysDisturbancesAsFarAsTheirEpisodeGoes) {
  auto logs = std::make_shared<Dataset>(
      Dataset{.spec = {{Variable::between("x", 0, 9)}, {{"weather"}}, {{"u"}}},
              .rows = Matrix{{0, 10, 0}, {0, 11, 0}, {0, 12, 0}, {0, 50, 0}},
              .episodes = {{0, 3}, {3, 4}}});
  Collector collector(make_model_environment({.spec = logs->spec,
                                              .members = {std::make_shared<Counter>()},
                                              .reward = reward_from("weather", logs->spec),
                                              .starts = logged_starts(logs, whole(*logs), 1, 50),
                                              .logs = logs},
                                             1),
                      1, 1, Rng(1));
  Metrics metrics;
  for (int step = 0; step < 20; ++step) {
    const float weather = collector.ready().state(0)[1];
    const Outcome& outcome = collector.step(Matrix::Zero(1, 1), metrics);
    EXPECT_EQ(outcome.next(0, 1), weather + 1);
    EXPECT_EQ(outcome.end[0], weather == 11 ? End::truncated : End::no);
  }
}

TEST(Penalised, EachKindChargesOnlyNearAndBeyondTheEdge) {
  const Dataset logs = testing::lagged_logs(50, 100, 0, 0.05, Rng(1));
  auto region =
      std::make_shared<Region>(RegionOptions{}, logs.spec, std::make_unique<Kde>(Kde::Options{}));
  region->fit(logs, split(logs, Rng(1)), Rng(1));
  const RewardRange rewards{.mean = -3, .span = 2, .worst = -7};
  const auto outcome_of = [&](const std::string& kind) {
    Collector collector(
        Penalty(region, {.kind = kind}, rewards, 0.9)
            .around(make_model_environment(counting_from({-1, 50}, "x < 0 ? sqrt(x) : 0"), 2), 2),
        2, 1, Rng(1));
    Metrics metrics;
    collector.ready();
    return collector.step(Matrix::Zero(2, 1), metrics);
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(outcome_of("graded").penalty, ElementsAre(0, 60));
  EXPECT_THAT(outcome_of("constant").penalty, ElementsAre(0, 60));
  EXPECT_THAT(outcome_of("none").penalty, ElementsAre(0, 0));
  EXPECT_THAT(outcome_of("none").outside, ElementsAre(0, 1));
  EXPECT_EQ(outcome_of("none").reward[0], rewards.worst);
  // Ending is worth less than a future of the mean reward, -27.
  const Outcome ended = outcome_of("terminate");
  EXPECT_THAT(ended.end, ElementsAre(End::no, End::terminated));
  EXPECT_FLOAT_EQ(ended.reward[1] - ended.penalty[1], -27 - 20);
}

TEST(RewardRange, HasASpanForASparseAndForAConstantReward) {
  std::vector<double> rewards(1000, 2);
  EXPECT_EQ(RewardRange::of(rewards).span, 1);
  rewards[5] = 9;
  EXPECT_EQ(RewardRange::of(rewards).span, 7);
}

}  // namespace
}  // namespace inlier
