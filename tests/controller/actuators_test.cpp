// Discrete actions, against a checker that knows only the rules as the manual states them.
#include <gtest/gtest.h>

#include <algorithm>

#include "inlier/controller/running_controller.hpp"
#include "inlier/controller/supervisor.hpp"

namespace inlier {
namespace {

using Commands = std::vector<float>;

Variable random_actuator(Rng& rng) {
  const std::vector kinds = {
      Variable::with_levels("u", {0, 1}), Variable::with_levels("u", {0, 0.1, 0.2, 0.3, 0.4}),
      Variable::with_levels("u", {-1, 0, 1}), Variable::off_or_between("u", 0, 0.3, 1),
      Variable::off_or_between("u", 0, -1, -0.4)};
  Variable action = kinds[rng.index(std::ssize(kinds))];
  action.min_on = static_cast<int>(rng.index(6));
  action.min_off = static_cast<int>(rng.index(6));
  action.max_change = 0.2 * static_cast<double>(rng.index(2));
  return action;
}

// Its policy asks for whatever it reads.
std::shared_ptr<const Controller> echo(const Variable& action, const Safeguards& guards = {}) {
  const Spec spec{.observations = {Variable::between("wish", -2, 2)}, .actions = {action}};
  graph::Graph policy;
  const graph::Value rows = policy.input("rows", 1, 2);
  policy.define("act", {rows}, {rows.col(0)});
  return std::make_shared<const Controller>(Controller::around(policy, spec, guards));
}

Commands wishes(Rng& rng) {
  Commands values;
  while (values.size() < 200)
    values.insert(values.end(), 1 + rng.index(8), static_cast<float>(rng.uniform(-1.5, 1.5)));
  return values;
}

// Returns how often it started or stopped.
int expect_legal(const Variable& action, const Commands& commands) {
  constexpr double kRounding = 1e-6;
  int switches = 0;
  int spell = 0;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const float now = commands[i];
    EXPECT_TRUE(std::ranges::any_of(action.bands, [&](const Band& band) {
      return now == static_cast<float>(band.low) || (now >= band.low && now <= band.high);
    })) << now;
    if (i > 0 && (now == 0) != (commands[i - 1] == 0)) {
      EXPECT_GE(spell, now == 0 ? action.min_on : action.min_off) << "at step " << i;
      spell = 0;
      ++switches;
    }
    ++spell;
    if (i == 0 || action.max_change == 0) continue;
    const auto [low, high] = std::minmax(now, commands[i - 1]);
    bool is_one_gap = false;
    for (std::size_t k = 1; k < action.bands.size(); ++k) {
      is_one_gap |= std::abs(low - action.bands[k - 1].high) < kRounding &&
                    std::abs(high - action.bands[k].low) < kRounding;
    }
    EXPECT_TRUE(is_one_gap || high - low <= action.max_change + kRounding) << low << " " << high;
  }
  return switches;
}

Commands commanded(RunningController& running, RunningController::State state,
                   const Commands& readings) {
  Commands commands;
  for (const double reading : readings) {
    double command = 0;
    running.step(state, {&reading, 1}, {&command, 1});
    commands.push_back(static_cast<float>(command));
  }
  return commands;
}

TEST(Actuators, TrainingAndTheControllerGiveTheSameLegalCommands) {
  Rng rng(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Variable action = random_actuator(rng);
    const Commands wanted = wishes(rng);
    RunningController running(echo(action));
    const Commands commands = commanded(running, running.fresh_state(), wanted);
    EXPECT_GT(expect_legal(action, commands), 0);

    const Spec& spec = running.controller().spec;
    History history(spec, 1, spec.least_window());
    history.start(0, std::vector{0.0F});
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      history.choose(Matrix::Constant(1, 1, wanted[i]));
      ASSERT_NEAR(history.action(0)[0], commands[i], 1e-6) << trial << " at step " << i;
      history.push(Matrix::Zero(1, 1));
    }
  }
}

TEST(Actuators, TheFallbackKeepsToTheRulesAndReachesTheSafeAction) {
  Rng rng(2);
  for (int trial = 0; trial < 100; ++trial) {
    const Variable action = random_actuator(rng);
    Commands readings = wishes(rng);
    for (float& reading : readings) reading = rng.uniform() < 0.3 ? NAN : reading;
    readings.insert(readings.end(), 20, NAN);
    RunningController running(echo(action, {.hold_steps = 1, .safe_action = {{0, 0.0}}}));
    const Commands commands = commanded(running, running.fresh_state(), readings);
    expect_legal(action, commands);
    EXPECT_EQ(commands.back(), 0);
  }
}

TEST(Actuators, LevelsThatAreAWholeMoveApartAreReachedInOneStep) {
  Variable action = Variable::with_levels("u", {0, 0.1, 0.2, 0.3, 0.4});
  action.max_change = 0.2;
  RunningController running(echo(action));
  EXPECT_EQ(commanded(running, running.fresh_state(), {0, 1, 1, 0, 0}),
            (Commands{0, 0.2F, 0.4F, 0.2F, 0}));
}

TEST(Actuators, ARestTimeRunsOnAcrossAHandOver) {
  Variable action = Variable::off_or_between("u", 0, 0.5, 1);
  action.min_on = 4;
  RunningController running(echo(action));
  const auto after = [&](const std::vector<double>& applied) {
    RunningController::State state = running.fresh_state();
    for (const double& value : applied) running.observe(state, {&value, 1}, {&value, 1});
    return commanded(running, state, {0, 0, 0, 0});
  };
  EXPECT_EQ(after({0, 0, 0.8, 0.8}), (Commands{0.5, 0.5, 0, 0}));
  EXPECT_EQ(after({0.8}), (Commands{0.5, 0.5, 0.5, 0}));  // It may only just have started.
  EXPECT_EQ(after({1, 1, 1, 1}), (Commands{0, 0, 0, 0}));
}

TEST(Actuators, ALiveTakeOverNeverBlendsLevelsOrCutsARunShort) {
  Variable action = Variable::with_levels("u", {0, 1});
  action.min_on = 3;
  const LivePlant plant{{{"wish"}}, {{"u", {0, 1}, HUGE_VAL, action}}};
  for (const bool testing : {false, true}) {
    Supervisor supervisor = testing ? Supervisor::testing(plant, nullptr, {8, {-0.8}})
                                    : Supervisor::controlling(plant, echo(action));
    Commands applied(5, 0);
    for (int step = 0; step < 5; ++step) supervisor.step({{0}, {0}, {0}, 0});
    double now = 1;  // Today's controller starts it in the very scan of the take-over.
    for (int step = 0; step < 6; ++step) {
      now = supervisor.step({{0}, {now}, {1}, 1}).actions[0];
      applied.push_back(static_cast<float>(now));
    }
    EXPECT_EQ(applied, (Commands{0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0}));
  }
}

}  // namespace
}  // namespace inlier
