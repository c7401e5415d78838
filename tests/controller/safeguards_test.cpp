// The safeguards around a plain proportional policy, on a heater in a room.
#include <gmock/gmock.h>

#include "inlier/controller/running_controller.hpp"
#include "inlier/envs/plant.hpp"
#include "inlier/train/safe_action.hpp"

namespace inlier {
namespace {

using graph::Value;
using testing::Each;

constexpr double kGoal = 50;
constexpr double kSafe = 25;
constexpr int kHold = 5;

struct Sensor {
  double noise;
  double resolution;
};
constexpr Sensor kFine{0.1, 0};
constexpr Sensor kCoarse{0, 0.32};

struct Heater {
  std::vector<double> read() {
    const double seen = felt + sensor.noise * rng.normal();
    return {sensor.resolution > 0 ? sensor.resolution * std::round(seen / sensor.resolution) : seen,
            room + 0.05 * rng.normal()};
  }
  void step(double power) {
    heat += (room + gain * power - heat) / 60;
    felt += (heat - felt) / 6;
    room += (22 - room) / 300 + wander * rng.normal();
  }

  Sensor sensor;
  double heat = 22;
  double felt = heat;
  double room = 22;
  double gain = 0.7;
  double wander = 0.05;
  Rng rng{1};
};

Dataset heater_logs(Sensor sensor) {
  constexpr int kRows = 6000;
  Dataset logs{
      .spec = {{{"T"}}, {{"room"}}, {{"Q"}}}, .rows = Matrix(kRows, 3), .episodes = {{0, kRows}}};
  Heater heater{sensor};
  Rng rng(2);
  double power = 0;
  for (int row = 0; row < kRows; ++row) {
    if (row % 25 == 0) power = row % 200 == 0 ? 100 : rng.index(7) * 10;
    const std::vector<double> seen = heater.read();
    logs.rows.row(row) = Eigen::RowVector3d(seen[0], seen[1], power).cast<float>();
    heater.step(power);
  }
  logs.spec = standardised_on(logs, whole(logs));
  for (int j = 0; j < 3; ++j) {
    logs.spec.column(j).low = logs.rows.col(j).minCoeff();
    logs.spec.column(j).high = logs.rows.col(j).maxCoeff();
  }
  return logs;
}

// It answers the mean of its window, so anything that enters the history shows in later actions.
Value proportional(Value rows) {
  const Value mean = matmul(rows.graph().filled(0.25F, 1, 4), rows);
  return (kGoal - mean.col(0)) * 8.0 + (kGoal - mean.col(1)) / 0.7;
}

struct Loop {
  explicit Loop(Sensor sensor, const std::function<Value(Value)>& law = proportional)
      : heater{sensor}, running(controller(sensor, law)), state(running.fresh_state()) {}

  static std::shared_ptr<const Controller> controller(Sensor sensor,
                                                      const std::function<Value(Value)>& law) {
    const Dataset logs = heater_logs(sensor);
    graph::Graph policy;
    const Value rows = policy.input("rows", 4, 3);
    policy.define("act", {rows}, {law(rows)});
    return std::make_shared<const Controller>(
        Controller::around(policy, logs.spec,
                           {.sensors = SensorChecks::fit(logs, {}),
                            .hold_steps = kHold,
                            .safe_action = {{0, kSafe}}}));
  }

  // Returns each step's alarms. `fault` changes the readings.
  std::vector<int> run(int steps, const std::function<void(std::vector<double>&)>& fault = {}) {
    std::vector<int> alarms;
    actions.clear();
    for (int step = 0; step < steps; ++step) {
      std::vector<double> seen = heater.read();
      if (fault) fault(seen);
      alarms.push_back(running.step(state, seen, std::span(&actions.emplace_back(), 1)));
      heater.step(actions.back());
      hottest = std::max(hottest, heater.felt);
    }
    return alarms;
  }

  Heater heater;
  RunningController running;
  RunningController::State state;
  std::vector<double> actions;
  double hottest = 0;
};

class Sensors : public testing::TestWithParam<Sensor> {};
INSTANTIATE_TEST_SUITE_P(FineAndCoarse, Sensors, testing::Values(kFine, kCoarse));

TEST_P(Sensors, AFailedObservationHoldsBrieflyThenGoesSafeAndComesBack) {
  for (const double failed : {double{NAN}, -9999.0, 0.0, 850.0}) {
    Loop loop(GetParam());
    EXPECT_THAT(loop.run(300), Each(0));
    const double before = loop.actions.back();
    EXPECT_THAT(loop.run(2000, [&](auto& seen) { seen[0] = failed; }),
                Each(kMissing | kFallback | (std::isnan(failed) ? 0 : kImplausible)));
    EXPECT_THAT(std::span(loop.actions).first(kHold), Each(before));
    EXPECT_THAT(std::span(loop.actions).subspan(kHold), Each(kSafe));
    EXPECT_THAT(loop.run(300), Each(0));
    EXPECT_NEAR(loop.heater.felt, kGoal, 0.5);
  }
}

TEST_P(Sensors, AReadingThatSticksBelowTheGoalIsCaughtBeforeItOverheats) {
  // From the first step, on the way up, and near the goal.
  for (const double level : {0.0, 25.0, 40.0, 47.0}) {
    Loop loop(GetParam());
    while (loop.heater.felt < level) loop.run(1);
    const double stuck = loop.heater.read()[0];
    EXPECT_EQ(loop.run(2000, [&](auto& seen) { seen[0] = stuck; }).back(),
              kMissing | kStuck | kFallback)
        << stuck;
    EXPECT_LT(loop.hottest, kGoal + 10) << stuck;  // Full power would reach 92.
  }
}

TEST_P(Sensors, ADeadSensorThatStillHasNoiseIsCaught) {
  Rng rng(1);
  for (const int healthy : {0, 300}) {
    Loop loop(GetParam());
    loop.run(healthy);
    EXPECT_NE(loop.run(2000, [&](auto& seen) { seen[0] = 0.05 * rng.normal(); }).back(), 0);
    EXPECT_LT(loop.hottest, kGoal + 5);
  }
}

TEST_P(Sensors, OneWildReadingStaysOutOfTheHistory) {
  for (const int column : {0, 1}) {
    Loop calm(GetParam());
    Loop upset(GetParam());
    calm.run(301);
    upset.run(300);
    EXPECT_NE(upset.run(1, [&](auto& seen) { seen[column] -= 15; })[0] & kImplausible, 0);
    calm.run(20);
    EXPECT_THAT(upset.run(20), Each(0));
    // In the history it would move four actions by 30, or by 5 for the room.
    EXPECT_THAT(upset.actions, testing::Pointwise(testing::DoubleNear(1), calm.actions));
  }
}

TEST_P(Sensors, AFailedDisturbanceGetsASubstituteAndControlGoesOn) {
  for (const double failed : {double{NAN}, -9999.0, 850.0, 0.0}) {
    Loop loop(GetParam());
    loop.run(300);
    EXPECT_THAT(loop.run(3000, [&](auto& seen) { seen[1] = failed; }),
                Each(kMissing | (std::isnan(failed) ? 0 : kImplausible)));
    EXPECT_NEAR(loop.heater.felt, kGoal, 1);
  }
  Loop loop(GetParam());
  loop.run(300);
  EXPECT_EQ(loop.run(100, [&](auto& seen) { seen[1] = 22.25; }).back(), kMissing | kStuck);
}

TEST_P(Sensors, AColdStartIsBroughtBackWithNoAlarm) {
  Loop loop(GetParam());
  loop.heater.heat = loop.heater.felt = -15;
  EXPECT_THAT(loop.run(400), Each(0));
  EXPECT_NEAR(loop.heater.felt, kGoal, 0.5);
}

TEST_P(Sensors, AHealthyPlantAtRestNeverTrips) {
  for (const double gain : {0.6, 0.7, 0.8}) {
    Loop loop(GetParam());
    loop.heater.gain = gain;
    loop.heater.wander = 0;
    EXPECT_THAT(loop.run(20'000), Each(0)) << gain;
  }
}

TEST(Safeguards, AnAnswerThatIsNoNumberRaisesAnAlarmAndGoesSafe) {
  Loop loop(kFine, [](Value rows) { return sqrt(30.0 - rows.block(3, 0, 1, 1)) + 90.0; });
  EXPECT_EQ(loop.run(300).back(), kPolicyFault | kFallback);
  EXPECT_EQ(loop.actions.back(), kSafe);
}

TEST(Safeguards, OffsetsAreSubtractedInFloat64) {
  const Spec spec{.observations = {Variable::between("p", -1, 1)},
                  .actions = {Variable::between("u", -1, 1)}};
  graph::Graph policy;
  const Value rows = policy.input("rows", 1, 2);
  policy.define("act", {rows}, {rows.col(0)});
  RunningController running(std::make_shared<const Controller>(
      Controller::around(policy, spec, {}, {.offsets = {1e9, 5e8}})));
  RunningController::State state = running.fresh_state();
  double action = 0;
  running.step(state, std::array{1e9 + 0.25}, std::span(&action, 1));
  EXPECT_EQ(action, 5e8 + 0.25);
}

// The reward peaks where the two actions are 0.3 and 7.
class Bowl final : public Plant {
 public:
  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override { return 3; }
  [[nodiscard]] std::vector<double> start(std::int64_t /*episode*/, Rng& /*rng*/) const override {
    return {0};
  }
  double step(std::span<double> /*state*/, std::span<const float> action,
              Rng& /*rng*/) const override {
    return -std::abs(action[0] - 0.3) - std::abs(action[1] - 7);
  }
  void observe(std::span<const double> /*state*/, Rng& /*rng*/,
               std::span<float> out) const override {
    out[0] = 0;
  }

 private:
  Spec spec_{.observations = {Variable::between("x", -1, 1)},
             .actions = {Variable::between("a", -1, 1), Variable::between("b", 0, 100)}};
};

TEST(SafeAction, IsTheBestConstantAndKeepsWhatIsNamed) {
  const auto bowl = std::make_shared<Bowl>();
  const BlindTrial trial{[&](int lanes) { return simulate(bowl, lanes); }};
  std::map<int, double> safe = choose_safe_action(bowl->spec(), {}, trial, Rng(1));
  EXPECT_NEAR(safe[0], 0.3, 2.0 / 96);  // Half of the last step of the search.
  EXPECT_NEAR(safe[1], 7, 100.0 / 96);
  EXPECT_EQ(choose_safe_action(bowl->spec(), {{1, 50}}, trial, Rng(1))[1], 50);
}

}  // namespace
}  // namespace inlier
