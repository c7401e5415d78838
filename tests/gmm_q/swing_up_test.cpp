#include "inlier/reproduce/swing_up.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "inlier/core/files.hpp"
#include "inlier/core/statistics.hpp"
#include "inlier/reproduce/papers.hpp"

namespace inlier {
namespace {

using ::testing::HasSubstr;

constexpr double kPi = std::numbers::pi;

struct NoTorque final : Policy {
  [[nodiscard]] int window() const override { return 1; }
  void act(const History& /*history*/, Rows actions) override { actions.setZero(); }
  [[nodiscard]] graph::Value describe(graph::Value rows) const override {
    return rows.graph().filled(0, 1, 1);
  }
};

TEST(DoyaPendulum, OneTickFollowsItsEquation) {
  Rng rng(1);
  std::array state = {kPi / 2, 1.0};
  const double reward = DoyaPendulum({.hold = 1}).step(state, std::array{9.0F}, rng);
  EXPECT_DOUBLE_EQ(state[1], 1 + (9.8 - 0.01 + 5) * 0.01);
  EXPECT_DOUBLE_EQ(state[0], kPi / 2 + state[1] * 0.01);
  EXPECT_DOUBLE_EQ(reward, std::cos(state[0]));
}

TEST(DoyaPendulum, AHeldStepIsItsTicksWithTheirMeanReward) {
  Rng held_rng(1);
  Rng ticked_rng(1);
  std::array held = {3.0, 7.9};
  std::array ticked = held;
  double rewards = 0;
  for (int tick = 0; tick < 10; ++tick) {
    rewards += DoyaPendulum({.hold = 1, .noise = 2}).step(ticked, std::array{5.0F}, ticked_rng);
  }
  const DoyaPendulum plant({.noise = 2});
  EXPECT_DOUBLE_EQ(plant.step(held, std::array{5.0F}, held_rng), rewards / 10);
  EXPECT_EQ(held, ticked);
  EXPECT_LT(held[0], 0);
  EXPECT_LE(held[1], 8);
  EXPECT_EQ(plant.episode_length(), 70);
}

TEST(DoyaPendulum, NoiseIsATorqueOfTheGivenDeviation) {
  Rng rng(1);
  std::vector<double> speeds(2000);
  for (double& speed : speeds) {
    std::array state = {0.0, 0.0};
    DoyaPendulum({.hold = 1, .noise = 3}).step(state, std::array{0.0F}, rng);
    speed = state[1];
  }
  EXPECT_NEAR(deviation(speeds), 0.03, 0.002);
}

TEST(DoyaPendulum, StartsWidenOverTheArc) {
  Rng rng(1);
  const DoyaPendulum plant({.arc = 10});
  for (const auto& [episode, reach] : {std::pair(0, 0.1), {4, 0.5}, {50, 1.0}}) {
    double widest = 0;
    for (int draw = 0; draw < 1000; ++draw) {
      widest = std::max(widest, std::abs(plant.start(episode, rng)[0]));
    }
    EXPECT_NEAR(widest / kPi, reach, 0.01 * reach);
  }
}

TEST(SwingUp, FailsWithoutTorque) {
  NoTorque policy;
  const SwingUpTest test = test_swing_up({}, policy, Rng(1));
  EXPECT_FALSE(test.passed);
  EXPECT_EQ(test.from_hanging.size(), 1000);
  EXPECT_NEAR(test.mean_return, -511, 1);
}

// Single runs are chaotic, so these bound the median, loosely. test_studies.py has the targets.
TEST(SwingUp, BothPresetsConverge) {
  for (const auto& [setting, most] : {std::pair("default", 12), {"online", 32}}) {
    std::vector<double> episodes;
    for (int seed = 0; seed < 15; ++seed) {
      const SwingUpRun run =
          run_swing_up(swing_up_config(setting), 60, RunUntil::converged, Rng(seed));
      episodes.push_back(run.converged.value_or(1000));
      if (run.converged) {
        EXPECT_EQ(run.passes.size(), *run.converged + 4);
        EXPECT_EQ(std::count(run.passes.end() - 5, run.passes.end(), true), 5);
      }
    }
    EXPECT_LE(quantile(episodes, 0.5), most) << setting;
  }
}

TEST(Reproduce, WritesItsFiguresAndTheSameResultsOnAnyThreads) {
  const auto out = std::filesystem::path(testing::TempDir()) / fmt::format("gmm-q-{}", getpid());
  Progress last;
  const auto watch = [&](std::string_view, const Progress& progress, std::string_view) {
    last = progress;
  };
  const std::string table = reproduce_gmm_q({.quick = true}, out, {.on_progress = watch});
  EXPECT_EQ(last.done, 30);
  EXPECT_THAT(table, HasSubstr("Strictly on-line"));
  EXPECT_THAT(read_file(out / "report.html"), HasSubstr("Figure 2"));
  const std::string results = read_file(out / "results.json");
  const Json rows = Json::parse(results).at("rows");
  EXPECT_GT(rows.back()["runs"][0]["returns"].back(), rows.front()["runs"][0]["returns"].back());

  EXPECT_EQ(reproduce_gmm_q({.quick = true}, out, {.hardware = {.threads = 3}}), table);
  EXPECT_TRUE(read_file(out / "results.json") == results);
  std::filesystem::remove_all(out);
}

}  // namespace
}  // namespace inlier
