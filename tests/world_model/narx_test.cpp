#include <gtest/gtest.h>

#include "inlier/train/train.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/input_tests.hpp"
#include "inlier/world_model/narx_search.hpp"
#include "inlier/world_model/simulation_error.hpp"
#include "support/lagged_logs.hpp"

namespace inlier {
namespace {

using testing::lagged_logs;

// A wheel's angle and speed under a random torque, with every kind of tap and of hidden value.
struct Wheel {
  Wheel() {
    Rng rng(1);
    data.episodes = {{0, data.rows.rows()}};
    double angle = 0;
    double speed = 0;
    for (int row = 0; row < data.rows.rows(); ++row) {
      const double torque = rng.uniform(-1, 1);
      data.rows.row(row) << static_cast<float>(wrap_angle(angle)), static_cast<float>(speed),
          static_cast<float>(torque);
      angle += 0.3 + 0.2 * speed;
      speed = 0.8 * speed + 0.5 * torque;
    }
    data.spec = standardised_on(data, whole(data));
    const NarxShape shape{.linear = {4, 9}, .network = {2, 2}, .units = 3, .degree = 3};
    model = blank_narx(data, whole(data), shape, std::vector{0, 0, 2});
    for (double& value : model.parameters) value = 0.03 * rng.normal();
    model.reach *= 0.1;
  }

  Dataset data{.spec = {.observations = {Variable::radians("a"), Variable::between("v", -3, 3)},
                        .actions = {Variable::between("u", -1, 1)}},
               .rows = Matrix(200, 3)};
  NarxModel model;
};

TEST(SimulationError, TheGradientAgreesWithFiniteDifferences) {
  constexpr double kStep = 1e-6;
  auto [data, model] = Wheel();
  const SimulationError error(data, whole(data), {{0, 80, 100}}, model.window(), 16, 400);
  Quadratic local(model.parameters.size());
  error.expand(model, error.mean_squares(model), 1, local);
  for (int i = 0; i < model.parameters.size(); ++i) {
    const auto cost_at = [&, &start = model](double shift) {
      NarxModel moved = start;
      moved.parameters[i] += shift;
      return SimulationError::cost(error.mean_squares(moved));
    };
    // Central differences in float64 are good to about the step.
    EXPECT_NEAR(local.gradient[i], (cost_at(kStep) - cost_at(-kStep)) / (2 * kStep),
                1e-5 * local.gradient.cwiseAbs().maxCoeff())
        << i;
  }
}

TEST(SimulationError, IgnoresStaleValues) {
  auto [data, model] = Wheel();
  const auto squares = [&logs = data, &fitted = model] {
    return SimulationError(logs, whole(logs), {}, fitted.window(), 1, 400).mean_squares(fitted)[1];
  };
  data.stale.setZero(data.rows.rows(), 2);
  data.stale(data.rows.rows() - 1, 1) = 1;
  const double before = squares();
  data.rows(data.rows.rows() - 1, 1) += 100;
  EXPECT_EQ(squares(), before);
  data.stale.setZero();
  EXPECT_GT(squares(), 10 * before);
}

TEST(NarxModel, PullBackAgreesWithFiniteDifferences) {
  const Wheel wheel;
  const NarxModel& model = wheel.model;
  const int window = model.window();
  const Matrix rows = wheel.data.rows.middleRows(50, window);
  const Matrix d_next{{0.7F, -1.3F}};
  History history(wheel.data.spec, 1, window);
  const auto value_at = [&](int index, float shift) {
    Matrix moved = rows;
    moved.data()[index] += shift;
    history.start(0, moved, window);
    Matrix next(1, 2);
    model.predict(history, 0, next);
    return next.cwiseProduct(d_next).sum();
  };
  value_at(0, 0);
  Matrix slopes = Matrix::Zero(1, rows.size());
  model.pull_back(1)(history, d_next, slopes);
  for (int i = 0; i < rows.size(); ++i) {
    // Float32 rounding, over a step of 0.004.
    EXPECT_NEAR(slopes(0, i), (value_at(i, 0.002F) - value_at(i, -0.002F)) / 0.004F, 1e-3) << i;
  }
}

TEST(DeadTime, IsFoundALittleShortAndNeverLong) {
  for (const int delay : {0, 12, 120, 400}) {
    const Dataset data = lagged_logs(1, 4000, delay, 0.05, Rng(delay));
    const int found = find_dead_times(data, whole(data))[1];
    EXPECT_LE(found, delay);
    EXPECT_GE(found, 0.9 * delay - 2);
  }
}

TEST(ClosedLoop, IsToldFromOpenLoop) {
  for (const double gain : {0.0, 1.0}) {
    Rng rng(1);
    Dataset data = lagged_logs(1, 2000, 0, 0, rng);
    double x = 0;
    for (int row = 0; row < data.rows.rows(); ++row) {
      const double u = -gain * x + 0.1 * rng.normal();
      data.rows.row(row) << static_cast<float>(x), static_cast<float>(u);
      x = 0.9 * x + 0.5 * u + 0.1 * rng.normal();
    }
    EXPECT_EQ(is_closed_loop(data, whole(data)), gain > 0);
  }
}

TEST(NarxSearch, LearnsANonlinearPlantAndResumesExactlyWhateverTheThreads) {
  const Dataset data = lagged_logs(1, 600, 0, 0.01, Rng(1));
  const Split parts = split(data, Rng(1));
  NarxSearch unbroken({.members = 2}, data, parts, 1, Rng(1));
  train(unbroken);
  const auto error = [&](const NarxSearch::Entry& entry) {
    return forecast_errors(*entry.ensemble.members[0], data, anchors(parts.test, 50, 20), 20)(19,
                                                                                              0);
  };
  EXPECT_LT(error(unbroken.best()), 0.3 * error(unbroken.linear()));

  NarxSearch first({.members = 2}, data, parts, 2, Rng(1));
  Metrics metrics;
  for (int step = 0; step < NarxSearch::kSteps - 4; ++step) first.step(metrics);
  NarxSearch second({.members = 2}, data, parts, 2, Rng(1));
  Checkpoint::restore(second, Checkpoint::save(first));
  train(second);
  EXPECT_TRUE(Checkpoint::save(second) == Checkpoint::save(unbroken));
}

}  // namespace
}  // namespace inlier
