#include "inlier/loops/identify.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "inlier/data/checks.hpp"

namespace inlier {
namespace {

using testing::HasSubstr;

constexpr int kRows = 5000;

// How a heater is run: a PID loop, with whatever else moves its valve.
struct Running {
  double gain = 0.6;
  double reset = 14;
  double derivative = 0;
  double fed_forward = 0;
  double dither = 0;
  double setpoint_moves = 0;
  double manual_share = 0;
};

// Columns: T, F, the set-point and u.
Dataset heater_logs(const Running& running, std::uint64_t seed) {
  Dataset data{.spec = {.observations = {{.name = "T"}},
                        .disturbances = {{.name = "F"}},
                        .actions = {{.name = "u"}},
                        .setpoints = {{.name = "goal"}}},
               .rows = Matrix(kRows, 4),
               .episodes = {{0, kRows}},
               .interval = 10};
  Rng rng(seed);
  double outlet = 70, sensor = 70, last = 70, feed = 10, drift = 0, goal = 70;
  double integral = 0, offset = 0, by_hand = 50;
  std::deque<double> pipe = {50, 50};
  for (int row = 0; row < kRows; ++row) {
    if (rng.uniform() < 0.01) feed = rng.uniform(7.5, 12.5);
    if (rng.uniform() < 0.01) goal = 70 + running.setpoint_moves * rng.uniform(-1, 1);
    if (rng.uniform() < 0.12) offset = offset > 0 ? -running.dither : running.dither;
    if (rng.uniform() < 0.05) by_hand = rng.uniform(40, 60);
    const double reading = sensor + 0.1 * rng.normal();
    const double added = running.gain / running.reset * (goal - reading);
    double action = 50 + running.gain * (goal - reading - running.derivative * (reading - last)) +
                    integral + added / 2 + running.fed_forward * (feed - 10) + offset;
    integral += added;
    if (row % 500 < 500 * running.manual_share)
      integral += by_hand - std::exchange(action, by_hand);
    last = reading;
    data.rows.row(row) = Eigen::RowVector4d(reading, feed, goal, action).cast<float>();
    pipe.push_back(action);
    drift += 0.002 * (rng.normal() - drift);
    outlet += (10 * (1 + drift) * pipe.front() + feed * (20 - outlet)) / 120;
    sensor += (outlet - sensor) / 3;
    pipe.pop_front();
  }
  return data;
}

Dataset without_setpoint(Dataset data) {
  data.rows = data.rows(Eigen::placeholders::all, std::vector{0, 1, 3}).eval();
  data.spec.setpoints.clear();
  return data;
}

using Historian = std::function<void(Matrix&)>;

void dead_bands(Matrix& rows) {
  for (const auto& [column, width] : {std::pair{0, 0.2F}, {2, 0.5F}}) {
    for (int row = 1; row < kRows; ++row) {
      if (std::abs(rows(row, column) - rows(row - 1, column)) < width)
        rows(row, column) = rows(row - 1, column);
    }
  }
}

void moving_average(Matrix& rows) {
  for (int row = kRows - 1; row >= 3; --row) rows(row, 0) = rows.col(0).segment(row - 3, 4).mean();
}

void second_sensor(Matrix& rows) {
  Rng rng(7);
  for (float& reading : rows.col(0)) reading += static_cast<float>(0.5 * rng.normal());
}

const std::vector<Historian> kHistorians = {dead_bands, moving_average, second_sensor};

void expect_loop(const Dataset& data, const Running& running, double tolerance) {
  const std::vector<LoggedLoop> loops = identify_loops(data);
  ASSERT_EQ(loops.size(), 1);
  const PidLoop& law = loops[0].law;
  EXPECT_NEAR(law.gain / running.gain, 1, tolerance) << in_words(loops[0], data.spec, 0);
  EXPECT_NEAR(law.gain / law.integral / running.reset, 1, tolerance);
}

TEST(IdentifyLoops, NamesACleanLoopExactly) {
  const auto words = [](const Running& running) {
    const Dataset data = heater_logs(running, 1);
    return in_words(identify_loops(data).at(0), data.spec, data.interval);
  };
  EXPECT_EQ(words({}), "PI on T, gain 0.6, reset time 140 s, holding 70");
  EXPECT_EQ(words({.gain = 2, .derivative = 1.5, .fed_forward = 4}),
            "PID on T, gain 2, reset time 140 s, derivative time 15 s, feed-forward 4 from F, "
            "holding 70");
  EXPECT_EQ(words({.setpoint_moves = 3}), "PI on T, gain 0.6, reset time 140 s, set-point goal");
  EXPECT_EQ(words({.reset = HUGE_VAL}), "P on T, gain 0.6");
}

TEST(IdentifyLoops, IsNotBiasedByTestSignalsManualSpellsOrAnUnloggedSetpoint) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    for (const Running& running :
         {Running{.dither = 3}, {.setpoint_moves = 4}, {.manual_share = 0.3}})
      expect_loop(without_setpoint(heater_logs(running, seed)), running, 0.02);
  }
}

TEST(IdentifyLoops, FindsTheLoopThroughAHistorianAndTheCheckRejectsIt) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    for (const Historian& historian : kHistorians) {
      Dataset data = without_setpoint(heater_logs({}, seed));
      historian(data.rows);
      // What delays a signal by a row or two looks like that much more reset time, of 14.
      expect_loop(data, {}, 0.15);
      const Verdict verdict = check_logs(data);
      EXPECT_EQ(verdict.status(), Status::do_not_deploy);
      EXPECT_THAT(Json(verdict).dump(), HasSubstr("inlier step-test"));
    }
  }
}

TEST(IdentifyLoops, APlantRunByHandIsNoLoop) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed)
    EXPECT_THAT(identify_loops(heater_logs({.manual_share = 1}, seed)), testing::IsEmpty());
}

TEST(CheckLogs, SmallTestsSetpointMovesAndManualSpellsCountThroughAHistorianToo) {
  for (const Running& running :
       {Running{.dither = 1}, {.setpoint_moves = 5}, {.manual_share = 0.2}}) {
    for (const Historian& historian : {Historian([](Matrix&) {}), Historian(dead_bands)}) {
      Dataset data = without_setpoint(heater_logs(running, 1));
      historian(data.rows);
      EXPECT_EQ(check_logs(data).status(), Status::ok) << Json(check_logs(data));
    }
  }
}

// Feed-forward explains nearly all of this action, so by its share alone the test would not count.
TEST(CheckLogs, AClearResponseOutweighsALawThatExplainsNearlyEverything) {
  const auto status = [](double dither) {
    return check_logs(without_setpoint(heater_logs({.fed_forward = 5, .dither = dither}, 1)))
        .status();
  };
  EXPECT_EQ(status(0), Status::do_not_deploy);
  EXPECT_EQ(status(0.25), Status::ok);
}

}  // namespace
}  // namespace inlier
