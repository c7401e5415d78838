// The modes of a live link, around a policy that always wants u = 80 - y.
#include "inlier/controller/supervisor.hpp"

#include <gmock/gmock.h>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

using Mode = Supervisor::Mode;
using Write = Supervisor::Write;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kBase = 20;
constexpr double kLimit = 60;

LivePlant plant(double max_change = HUGE_VAL) {
  return {{{"y", {-100, 100}, {-HUGE_VAL, kLimit}}}, {{"u", {0, 100}, max_change}}};
}

std::shared_ptr<const Controller> controller(double max_change = 0) {
  Spec spec{{Variable::between("y", 0, 100)}, {}, {Variable::between("u", 0, 100)}};
  spec.actions[0].max_change = max_change;
  graph::Graph policy;
  const graph::Value rows = policy.input("rows", 1, 2);
  policy.define("act", {rows}, {80.0 - rows.col(0)});
  return std::make_shared<const Controller>(Controller::around(policy, spec));
}

// A plant that applies each command, and otherwise its own controller's output.
struct Bench {
  Supervisor::Step step() {
    Supervisor::Step step = supervisor.step(scan);
    scan.applied[0] = step.write == Write::commands ? step.actions[0] : scan.base[0];
    return step;
  }
  std::vector<double> commands(int steps) {
    std::vector<double> values;
    for (int i = 0; i < steps; ++i) {
      const Supervisor::Step taken = step();
      if (taken.write == Write::commands) values.push_back(taken.actions[0]);
    }
    return values;
  }

  Supervisor supervisor;
  Supervisor::Scan scan{{10}, {kBase}, {kBase}, 1};
};

Bench in_control(double max_change = 0) {
  Bench bench{Supervisor::controlling(plant(), controller(max_change))};
  bench.commands(30);
  return bench;
}

Bench playing(Supervisor::Plan plan, double max_change = HUGE_VAL) {
  return {Supervisor::testing(plant(max_change), nullptr, std::move(plan))};
}

TEST(Supervisor, ShadowProposesAndNeverWrites) {
  Bench bench{Supervisor::shadowing(plant(), controller())};
  for (int i = 0; i < 5; ++i) {
    const Supervisor::Step step = bench.step();
    EXPECT_EQ(step.write, Write::nothing);
    EXPECT_THAT(step.actions, ElementsAre(70));
  }
  EXPECT_EQ(bench.supervisor.miss().write, Write::nothing);
  EXPECT_EQ(bench.supervisor.stop(bench.scan).write, Write::nothing);
}

TEST(Supervisor, ControlWaitsForTheEnableSignal) {
  for (const double enable : {0.0, 2.0, -1.0, std::nan("")}) {
    Bench bench{Supervisor::controlling(plant(), controller())};
    bench.scan.enable = enable;
    EXPECT_THAT(bench.commands(5), testing::IsEmpty());
    EXPECT_THAT(bench.step().remark, HasSubstr("enable"));
  }
}

TEST(Supervisor, TakesOverFromWhatIsAppliedAndGivesBackAtOnce) {
  Bench bench{Supervisor::controlling(plant(), controller())};
  EXPECT_EQ(bench.step().write, Write::release);
  const auto near = [](double value) { return testing::DoubleNear(value, 1e-9); };
  // Each closes a further fifth of what remains to 70.
  EXPECT_THAT(bench.commands(6), ElementsAre(20, 30, near(46), near(60.4), near(68.08), 70));
  bench.scan.enable = 0;
  EXPECT_EQ(bench.step().write, Write::release);
  bench.scan.enable = 1;
  EXPECT_THAT(bench.commands(2), ElementsAre(20, 30));
}

TEST(Supervisor, DoesNotTakeOverBlindOrFromBeyondTheBounds) {
  Bench bench{Supervisor::controlling(plant(), controller())};
  bench.scan.inputs = {NAN};
  EXPECT_THAT(bench.commands(3), testing::IsEmpty());
  bench.scan = {{10}, {120}, {120}, 1};
  EXPECT_THAT(bench.commands(3), testing::IsEmpty());
  EXPECT_THAT(bench.step().remark, HasSubstr("u stands beyond its bounds"));
}

TEST(Supervisor, MovesFromWhatWasReallyApplied) {
  Bench bench = in_control(5);
  for (int i = 0; i < 3; ++i) {
    bench.scan.applied = {40};
    const Supervisor::Step step = bench.step();
    EXPECT_THAT(step.applied_before, ElementsAre(40));
    EXPECT_NEAR(step.actions[0], 45, 1e-4);  // It keeps a few roundings within max_change.
    EXPECT_EQ(step.alarms, kNotFollowed);
  }
}

TEST(Supervisor, AHeldActionDoesNotDriftWithABiasedReadBack) {
  Bench bench = in_control();
  bench.scan.inputs = {NAN};
  for (int i = 0; i < 10; ++i) {
    const Supervisor::Step step = bench.step();
    EXPECT_EQ(step.alarms & (kMissing | kFallback), kMissing | kFallback);
    EXPECT_THAT(step.actions, ElementsAre(70));
    bench.scan.applied[0] -= 5;
  }
}

TEST(Supervisor, TodaysActionBelongsToTheStepAtWhichItWasRead) {
  Bench bench{Supervisor::shadowing(plant(), nullptr)};
  bench.step();
  bench.scan.applied = {33};
  EXPECT_THAT(bench.step().applied_before, ElementsAre(kBase));
  EXPECT_THAT(bench.supervisor.stop(std::nullopt).applied_before, ElementsAre(33));
}

TEST(Supervisor, OutlastsTwoMissedStepsAndNotThree) {
  Bench bench = in_control();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(bench.supervisor.miss().write, Write::nothing);
    EXPECT_EQ(bench.supervisor.miss().mode, Mode::control);
    EXPECT_THAT(bench.commands(1), ElementsAre(70));
  }
  bench.supervisor.miss();
  bench.supervisor.miss();
  EXPECT_EQ(bench.supervisor.miss().mode, Mode::standby);
  bench.scan.applied = {kBase};
  EXPECT_THAT(bench.commands(3), ElementsAre(20, 30));
}

TEST(Supervisor, GivesBackWhenItsWritesDoNotArrive) {
  Bench bench = in_control();
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(bench.step().mode, Mode::control);
    bench.supervisor.undelivered();
  }
  EXPECT_EQ(bench.step().write, Write::release);
}

TEST(Supervisor, GivesBackWithoutAReadBack) {
  Bench bench = in_control();
  bench.scan.applied = {NAN};
  EXPECT_EQ(bench.step().write, Write::release);
}

TEST(Supervisor, AStoppedPulseFailsEveryReading) {
  Bench bench = in_control();
  bench.scan.pulse = 7;
  EXPECT_EQ(bench.commands(3).size(), 3);
  const Supervisor::Step step = bench.step();
  EXPECT_EQ(step.write, Write::release);
  EXPECT_TRUE(std::isnan(step.inputs[0]));

  Bench frozen{Supervisor::controlling(plant(), controller())};
  frozen.scan.pulse = 7;
  EXPECT_THAT(frozen.commands(6), testing::IsEmpty());
}

TEST(Supervisor, TheHeartbeatAlwaysChangesAndFitsARegister) {
  Bench bench = in_control();
  int last = bench.step().heartbeat;
  for (int i = 0; i < 33'000; ++i) {
    const int beat = bench.step().heartbeat;
    ASSERT_TRUE(beat != std::exchange(last, beat) && beat >= 0 && beat <= 32767);
  }
}

TEST(Supervisor, PlaysAPlanWithinTheBoundsAndTheLargestMove) {
  Bench bench = playing({{5}, {-50}, {70}, {70}, {0}}, 40);
  EXPECT_THAT(bench.commands(10), ElementsAre(25, 0, 40, 80, 40));
  EXPECT_EQ(bench.step().mode, Mode::finished);
}

TEST(Supervisor, APlanStopsForGood) {
  const std::vector<std::pair<Supervisor::Scan, std::string>> causes = {
      {{{kLimit + 1}, {25}, {kBase}, 1}, "y is beyond its limit of 60"},
      {{{NAN}, {25}, {kBase}, 1}, "failed: y"},
      {{{-999}, {25}, {kBase}, 1}, "failed: y"},
      {{{10}, {25}, {NAN}, 1}, "output cannot be read"},
      {{{10}, {25}, {kBase}, 0}, "enable"}};
  for (const auto& [scan, reason] : causes) {
    Bench bench = playing(Supervisor::Plan(20, {5}));
    EXPECT_THAT(bench.commands(3), ElementsAre(25, 25));
    const Supervisor::Step step = bench.supervisor.step(scan);
    EXPECT_EQ(step.write, Write::release);
    EXPECT_THAT(step.remark, HasSubstr(reason));
    EXPECT_THAT(bench.commands(5), testing::IsEmpty());
    EXPECT_EQ(bench.supervisor.stop(bench.scan).mode, Mode::aborted);
  }
}

TEST(Supervisor, APlanNeedsBoundsAndControlAController) {
  EXPECT_THROW(Supervisor::testing({{{"y"}}, {{"u"}}}, nullptr, {{1}}), InputError);
  EXPECT_THROW(Supervisor::controlling(plant(), nullptr), InputError);
}

}  // namespace
}  // namespace inlier
