#include "inlier/data/checks.hpp"

#include <algorithm>
#include <functional>

#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::HasSubstr;

// What a controller may use and keep.
struct Loop {
  Rng rng;
  int step = 0;
  double error = 0;
  double action = 0;
  double integral = 0;
  double shift = 0;  // Of the set-point.

  double pi() {
    const double wanted = 4 * (error + shift) + integral;
    if (wanted > 0 && wanted < 100) integral += (error + shift) / 30;
    return wanted;
  }
};
using Controller = std::function<double(Loop&)>;

struct Logging {
  double noise = 0.05;
  double sensor_step = 0;  // The log rounds; the controller sees the exact value.
  double action_step = 0;
  int episodes = 6;
  int rows = 700;
};

// A heater with two lags, in a room that drifts.
Dataset heater_logs(const Controller& control, Logging logging, std::uint64_t seed) {
  const auto rounded = [](double value, double step) {
    return static_cast<float>(step > 0 ? step * std::round(value / step) : value);
  };
  Dataset data{.spec = {.observations = {{.name = "T"}}, .actions = {{.name = "Q"}}},
               .rows = Matrix(logging.episodes * logging.rows, 2),
               .interval = 2};
  for (int episode = 0; episode < logging.episodes; ++episode) {
    Loop loop{Rng(seed).fork("episode", episode)};
    double room = 0;
    double heater = loop.rng.uniform(22, 55);
    double sensor = heater;
    const std::int64_t first = episode * logging.rows;
    for (; loop.step < logging.rows; ++loop.step) {
      const double reading = sensor + logging.noise * loop.rng.normal();
      loop.error = 45 - reading;
      loop.action = std::clamp(control(loop), 0.0, 100.0);
      data.rows.row(first + loop.step) << rounded(reading, logging.sensor_step),
          rounded(loop.action, logging.action_step);
      room += 2 * logging.noise * loop.rng.normal() - room / 200;
      heater += (22 + room + 0.7 * loop.action - heater) / 120;
      sensor += (heater - sensor) / 15;
    }
    data.episodes.push_back({first, first + logging.rows});
  }
  return data;
}

std::string text_of(const Verdict& verdict) { return Json(verdict).dump(); }
double at_random(Loop& loop) { return loop.rng.uniform(0, 100); }

void expect_for_every_logging(const Controller& control, Status status, const char* words) {
  for (const Logging& logging : {Logging{.noise = 0},
                                 {},
                                 {.sensor_step = 0.32, .action_step = 1},
                                 {.sensor_step = 0.1, .episodes = 1, .rows = 12'000}}) {
    for (std::uint64_t seed = 100; seed < 103; ++seed) {
      const Verdict verdict = check_logs(heater_logs(control, logging, seed));
      EXPECT_EQ(verdict.status(), status) << logging.noise << ' ' << logging.sensor_step;
      EXPECT_THAT(text_of(verdict), HasSubstr(words));
    }
  }
}

TEST(CheckLogs, AProportionalLoopCannotTeach) {
  expect_for_every_logging([](Loop& loop) { return 30 + 4 * loop.error; }, Status::do_not_deploy,
                           "fixed controller");
}

TEST(CheckLogs, APiLoopCannotTeach) {
  expect_for_every_logging(&Loop::pi, Status::do_not_deploy, "as under a fixed");
}

TEST(CheckLogs, AThermostatCannotTeach) {
  for (const double band : {0.0, 1.0}) {
    const auto thermostat = [=](Loop& loop) {
      return std::abs(loop.error) < band ? loop.action : (loop.error > 0 ? 100 : 0);
    };
    expect_for_every_logging(thermostat, Status::do_not_deploy, "on-off");
  }
}

TEST(CheckLogs, ExcitedLoopsCanTeach) {
  const std::vector<Controller> excited = {
      at_random,
      [](Loop& loop) { return loop.rng.uniform() < 0.03 ? 100 : 0; },
      [](Loop& loop) { return loop.pi() + 5 * loop.rng.normal(); },
      [](Loop& loop) { return loop.step % 60 == 0 ? at_random(loop) : loop.action; },
      [](Loop& loop) { return loop.rng.uniform() < 0.03 ? 100 - loop.action : loop.action; },
      [](Loop& loop) {
        if (loop.step % 150 == 0) loop.shift = loop.rng.uniform(-10, 10);
        return loop.pi();
      }};
  for (const Controller& control : excited) expect_for_every_logging(control, Status::ok, "[]");
}

TEST(CheckLogs, ActionsThatMoveTogetherOrNotAtAllCannotTeach) {
  Dataset data = heater_logs(at_random, {}, 1);
  data.spec.actions.push_back({.name = "twin"});
  data.rows.conservativeResize(Eigen::NoChange, 3);
  data.rows.col(2) = 2 * data.rows.col(1);
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("twin follows from the state and the other"));
  data.rows.col(2).setZero();
  EXPECT_EQ(check_logs(data).status(), Status::caution);
  data.rows.col(1).setConstant(50);
  EXPECT_EQ(check_logs(data).status(), Status::do_not_deploy);
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("Q never moves from 50"));
}

TEST(CheckLogs, ARunFlagIsNotWhatSwitchesARandomAction) {
  Dataset data = heater_logs(
      [](Loop& loop) { return loop.rng.uniform() < 0.05 ? 100 - loop.action : loop.action; },
      {.episodes = 1, .rows = 4000}, 1);
  data.spec.disturbances.push_back({.name = "run"});
  data.rows.conservativeResize(Eigen::NoChange, 3);
  data.rows.col(2) = data.rows.col(1);
  data.rows.col(1).setOnes();
  data.rows.block(2000, 1, 100, 2).setZero();
  EXPECT_EQ(text_of(check_logs(data)), text_of({}));

  // Nor is a flow that stops whenever the pump is shut down.
  Rng rng(1);
  for (int row = 0; row < data.rows.rows(); ++row) {
    data.rows(row, 2) = row % 500 < 450 ? 1 : 0;
    data.rows(row, 1) =
        data.rows(row, 2) * static_cast<float>(400 + 100 * std::sin(row / 40.0) + 5 * rng.normal());
  }
  EXPECT_THAT(text_of(check_logs(data)), testing::Not(HasSubstr("on-off")));
}

TEST(CheckLogs, ActionsLoggedARowLateAreNamedWithTheirShift) {
  for (const double noise : {0.0, 0.3}) {
    Rng rng(1);
    Dataset data{.spec = {.observations = {{.name = "x"}}, .actions = {{.name = "u"}}},
                 .rows = Matrix(3000, 2),
                 .episodes = {{0, 3000}}};
    double x = 40;
    double u = 50;
    for (int row = 0; row < 3000; ++row) {
      if (rng.uniform() < 0.2) u = rng.uniform(0, 100);
      data.rows.row(row) << static_cast<float>(x + noise * rng.normal()), static_cast<float>(u);
      x += 0.4 * (20 + u / 2 - x);
    }
    EXPECT_EQ(check_logs(data).status(), Status::ok);
    data.rows.col(1).tail(2999) = data.rows.col(1).head(2999).eval();
    EXPECT_THAT(text_of(check_logs(data)), HasSubstr(R"(led to it. Give it \"shift\": -1)"));
  }
}

TEST(CheckLogs, FewRowsAreNamed) {
  const auto status = [](int rows) {
    return check_logs(heater_logs(at_random, {.episodes = 1, .rows = rows}, 1)).status();
  };
  for (const int rows : {1, 2, 3, 25, 200}) EXPECT_EQ(status(rows), Status::do_not_deploy);
  EXPECT_EQ(status(201), Status::caution);
  EXPECT_EQ(status(1001), Status::ok);
}

TEST(CheckLogs, SmoothActionsAreACaution) {
  const auto drift = [](Loop& loop) {
    if (loop.step == 0) return loop.rng.uniform(20, 80);
    return loop.action + 0.3 * loop.rng.normal();
  };
  const Verdict verdict = check_logs(heater_logs(drift, {}, 1));
  EXPECT_EQ(verdict.status(), Status::caution);
  EXPECT_THAT(text_of(verdict), HasSubstr("too smooth"));
}

TEST(CheckLogs, HeldReadingsSuggestAnInterval) {
  Dataset data = heater_logs(at_random, {}, 1);
  for (int row = 0; row < data.rows.rows(); ++row) data.rows.row(row) = data.rows.row(row / 5 * 5);
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("Set data.interval to 10."));
}

TEST(CheckLogs, ASensorOnItsOwnClockIsHeldToo) {
  Dataset data = heater_logs(at_random, {}, 1);
  const Matrix fresh = data.rows;
  for (int row = 0; row < data.rows.rows(); ++row) {
    data.rows(row, 0) = fresh(static_cast<int>(std::floor(row / 3.4) * 3.4), 0);
  }
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("Set data.interval to 8."));
}

TEST(CheckLogs, OverlappingExportsAreNamedAndNotTakenForAController) {
  Dataset data = heater_logs(at_random, {.episodes = 2, .rows = 2000}, 1);
  data.rows.middleRows(2000, 1031) = data.rows.middleRows(969, 1031).eval();
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("About 25% of the rows are exact copies"));
  data.rows.bottomRows(2000) = data.rows.topRows(2000).eval();
  EXPECT_EQ(check_logs(data).status(), Status::caution) << text_of(check_logs(data));
}

TEST(CheckLogs, SuspectValuesAreNamed) {
  const Dataset sound = heater_logs(at_random, {}, 1);
  Dataset data = sound;
  data.rows(100, 0) = -9999;
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("T reaches -9999"));
  data = sound;
  data.rows.col(0).array() += 1e9F;
  data.spec.observations[0] = Variable::between("T", 1e9 + 22, 1e9 + 60);
  EXPECT_EQ(check_logs(data).status(), Status::do_not_deploy);
  EXPECT_THAT(text_of(check_logs(data)), HasSubstr("1000000041 in the config"));
}

TEST(CheckLogs, RealLogsCanTeach) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << kRealLogs << " is absent";
  const auto status = [](const char* config) {
    return check_logs(read_with(config, kRealLogs).data).status();
  };
  EXPECT_EQ(status(R"({"files": "tclab_runs/*", "observations": "T1", "actions": "Q1"})"),
            Status::ok);
  EXPECT_EQ(status(R"({"files": "pendulum*", "actions": "torque",
                       "observations": [{"name": "position", "angle": true}, "velocity"]})"),
            Status::ok);
  EXPECT_EQ(status(R"({"files": "store_t*", "join": "store_c*", "disturbances": "weaTDryBul",
                       "observations": ["Tfre", "Tref", "Trtu"],
                       "actions": ["uFreCool", "uRef", "uCool"]})"),
            Status::ok);
  EXPECT_EQ(status(R"~({"files": "tclab_two*", "actions": {"name": "Q", "column": "heater 1 (%)"},
                        "observations": {"name": "T", "column": "Temperature 1 (degC)"}})~"),
            Status::caution);
}

}  // namespace
}  // namespace inlier
