#include <gtest/gtest.h>

#include "inlier/envs/actuator_faults.hpp"
#include "inlier/kernels/gaussian.hpp"
#include "inlier/kernels/simd.hpp"
#include "inlier/train/train.hpp"
#include "inlier/world_model/ensemble_trainer.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lstm_backend.hpp"
#include "support/lagged_logs.hpp"

namespace inlier {
namespace {

using testing::lagged_logs;

TEST(LeastSquares, ASlowObservationIsLearnedFromItsReportsAlone) {
  // x' = x + 0.1 u, and x is reported every tenth row.
  Dataset data = lagged_logs(2, 1000, 0, 0, Rng(1));
  data.stale.setOnes(data.rows.rows(), 1);
  float x = 0;
  for (int row = 0; row < data.rows.rows(); ++row) {
    if (row % 10 == 0) data.stale(row, 0) = 0;
    data.rows(row, 0) = row % 10 == 0 ? x : data.rows(row - 1, 0);
    x += 0.1F * data.rows(row, 1);
  }
  const std::vector<std::int64_t> rows = anchors(whole(data), 2, 1);
  const LinearModel model = LeastSquares(data, rows, 2).solve();
  const Matrix next = forecast(model, data, rows, 1).front();
  // The ridge takes 1% off the gain, and each step's part in a report is known only on average.
  for (int i = 0; i < next.rows(); ++i) {
    ASSERT_NEAR(next(i, 0) - data.rows(rows[i], 0), 0.1 * data.rows(rows[i], 1), 0.005);
  }
  EXPECT_LT(noise_of(model, data, rows).cwiseAbs().maxCoeff(), 0.03);  // It has none.
}

TEST(FusedLstm, TheGradientAgreesWithLibTorchOnEachTarget) {
  for (const std::string& target : kernels::simd_targets()) {
    kernels::use_simd_target(target);
    for (const auto& [inputs, units, outputs, window, batch] : std::vector<std::array<int, 5>>{
             {4, 50, 2, 4, 64}, {1, 1, 1, 1, 1}, {7, 17, 5, 9, 13}, {3, 48, 1, 64, 5}}) {
      const kernels::Lstm lstm(inputs, units, outputs);
      Rng rng(units);
      kernels::Buffer weights(lstm.size);
      lstm.initialise(weights.data(), rng);
      lstm.head.randomise(weights.data(), 0.5, rng);
      kernels::Table windows(batch, window * inputs);
      kernels::Table targets(outputs, batch);
      kernels::fill_normal(rng, windows.view());
      kernels::fill_normal(rng, targets.view());

      Vector ours = Vector::Zero(lstm.size);
      Vector theirs = ours;
      const auto fused = make_fused_lstm(lstm, window, batch);
      fused->gradient(weights.data(), windows.view(), targets.view(),
                      ours.data());  // Leaves no trace.
      const float loss =
          fused->gradient(weights.data(), windows.view(), targets.view(), ours.data());
      EXPECT_NEAR(loss,
                  make_torch_lstm(lstm, "cpu")
                      ->gradient(weights.data(), windows.view(), targets.view(), theirs.data()),
                  1e-5);
      // The fused activations are good to a few parts in ten million.
      EXPECT_LE((ours - theirs).cwiseAbs().maxCoeff(), 2e-5 * theirs.cwiseAbs().maxCoeff())
          << target << ", " << units << " units";
    }
  }
  kernels::use_simd_target(kernels::simd_targets().front());
}

// A function of the window, its slopes by hand, and its slopes by central differences.
TEST(PullBack, AgreesWithFiniteDifferencesForTheModelItsMismatchAndTheFeatures) {
  constexpr int kWindow = 6;
  constexpr int kRows = 8;
  const Spec spec{.observations = {Variable::radians("a"), Variable::between("x", -3, 5)},
                  .actions = {Variable::between("u", 0, 2)},
                  .setpoints = {Variable::between("goal", -1, 1)},
                  .targets = {{.observation = 1, .source = 2, .slope = 0.1}}};
  Rng rng(1);
  const auto random = [&](int rows, int cols) -> Matrix {
    return Matrix::NullaryExpr(rows, cols,
                               [&] { return static_cast<float>(rng.uniform(-0.2, 0.2)); });
  };
  const auto model = std::make_shared<LstmModel>(LinearModel(spec.plant(), kWindow), 9);
  model->lstm.initialise(model->parameters.data(), rng);
  model->lstm.head.randomise(model->parameters.data(), 1, rng);
  model->linear.weights = random(2, 4 * kWindow);
  model->output_scale << 0.5, 2;
  Features features(spec, kWindow);
  const Matrix d_next = 4 * random(1, 2);
  const Matrix d_features = random(1, features.size());

  History history(spec, 1, kRows);
  ActuatorFaults faults(spec, 1, kWindow, {.offset = 0.2, .delay = 3});
  for (int draw = 0; draw < 8; ++draw) {
    Matrix rows = random(kRows, 4);
    faults.draw(0, rng, rows);
    const auto value_at = [&](int index, float shift) {
      Matrix moved = rows;
      moved.data()[index] += shift;
      history.start(0, moved, kRows);
      Matrix next(1, 2);
      Matrix seen(1, features.size());
      model->predict(faults.received(history), 0, next);
      features.encode(history, seen);
      return next.cwiseProduct(d_next).sum() + seen.cwiseProduct(d_features).sum();
    };
    value_at(0, 0);
    Matrix d_received = Matrix::Zero(1, 3 * kWindow);
    model->pull_back(1)(faults.received(history), d_next, d_received);
    Matrix slopes = Matrix::Zero(1, rows.size());
    faults.pull_back(d_received, slopes);
    features.pull_back(history.last(0, kWindow), row_span(d_features, 0),
                       &slopes(0, 4 * (kRows - kWindow)));
    for (int i = 0; i < rows.size(); ++i) {
      if (i % 4 == 2) continue;  // Nothing moves a set-point.
      EXPECT_NEAR(slopes(0, i), (value_at(i, 0.01F) - value_at(i, -0.01F)) / 0.02F, 3e-4) << i;
    }
  }
}

TEST(Window, IsTheShortestThatCoversTheDelay) {
  for (const auto& [delay, window] : {std::pair(0, 1), std::pair(3, 4), std::pair(10, 16)}) {
    const Dataset data = lagged_logs(10, 400, delay, 0.01, Rng(delay));
    EXPECT_EQ(choose_window(data, whole(data), 1), window);
  }
}

TEST(Folds, NeverTrainOnARowThatTheyHoldOut) {
  const Dataset data = lagged_logs(3, 700, 0, 0, Rng(1));
  for (const Fold& fold : make_folds(data, whole(data), 5, 4, 8)) {
    EXPECT_GT(fold.held_out.size(), 200);
    for (const std::int64_t row : fold.held_out) EXPECT_FALSE(fold.training.contains(row));
  }
}

TEST(Ensemble, LearnsWhatTheLinearModelCannot) {
  for (int seed = 0; seed < 3; ++seed) {
    const Dataset data = lagged_logs(30, 200, 1, 0, Rng(seed));
    const Split parts = split(data, Rng(seed));
    EnsembleTrainer trainer({.members = 2}, data, parts.training, {}, Rng(seed));
    train(trainer);
    const auto starts = anchors(parts.test, 2, 20);
    const auto error = [&](const Dynamics& model) {
      return forecast_errors(model, data, starts, 20)(19, 0);
    };
    const LstmModel member = *trainer.result().members[1];
    EXPECT_LT(error(member), 0.1 * error(member.linear));
    EXPECT_LT(error(member.linear), 0.3 * error(*no_change()));
  }
}

TEST(Ensemble, ResumesExactlyWhateverTheThreads) {
  const Dataset data = lagged_logs(10, 100, 1, 0.1, Rng(1));
  const Part part = whole(data);
  const EnsembleTrainer::Options options{.members = 3, .updates = 300};
  EnsembleTrainer unbroken(options, data, part, {}, Rng(1));
  train(unbroken);
  EnsembleTrainer first(options, data, part, {.threads = 2}, Rng(1));
  Metrics metrics;
  for (int step = 0; step < 5; ++step) first.step(metrics);
  EnsembleTrainer second(options, data, part, {.threads = 2}, Rng(1));
  Checkpoint::restore(second, Checkpoint::save(first));
  train(second);
  EXPECT_TRUE(Checkpoint::save(second) == Checkpoint::save(unbroken));
}

}  // namespace
}  // namespace inlier
