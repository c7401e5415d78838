#include <gtest/gtest.h>

#include "inlier/nn/autograd.hpp"
#include "inlier/train/train.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lag_basis.hpp"
#include "inlier/world_model/network_trainer.hpp"
#include "inlier/world_model/rollout_loss.hpp"
#include "support/lagged_logs.hpp"

namespace inlier {
namespace {

using kernels::view_of;
using testing::lagged_logs;

TEST(RolloutLoss, TheGradientAgreesWithAutograd) {
  constexpr int kWindow = 11;
  constexpr int kSteps = 9;
  const Dataset data = lagged_logs(3, 40, 1, 0.1, Rng(1));
  NetworkModel model(data.spec, kWindow, 20);
  Rng rng(2);
  model.mlp.initialise(model.parameters.data(), rng);
  for (float& weight : model.linear.weights.reshaped())
    weight = static_cast<float>(0.03 * rng.normal());
  model.output_scale[0] = 0.7F;
  const std::vector<std::int64_t> starts = {0, 1, 9, 40, 57, 80, 110};
  const auto lanes = static_cast<int>(starts.size());
  const Matrix weights = Vector::LinSpaced(kSteps, 1, 2);

  RolloutLoss fused(model, data, lanes, kSteps);
  kernels::Buffer d_parameters(model.mlp.size);
  Matrix d_linear(1, model.linear.weights.cols());
  fused.forward(model, starts);
  fused.backward(model, weights, 0.3F, d_parameters, d_linear);

  Matrix logged(lanes, 2 * (kWindow + kSteps));
  for (int i = 0; i < lanes; ++i)
    copy_padded(data, starts[i] + kSteps, kWindow + kSteps, &logged(i, 0));
  const torch::Tensor rows = nn::tensor(view_of(logged)).reshape({lanes, -1, 2});
  const Variable& x = data.spec.observations[0];
  const Variable& u = data.spec.actions[0];
  const nn::Network network(model.mlp, model.parameters.data());
  const torch::Tensor linear = nn::tensor(view_of(model.linear.weights)).clone().requires_grad_();
  torch::Tensor states = rows.select(2, 0).slice(1, 0, kWindow);
  torch::Tensor loss = torch::zeros({});
  for (int step = 0; step < kSteps; ++step) {
    const torch::Tensor actions = rows.select(2, 1).slice(1, step, step + kWindow);
    const torch::Tensor encoded =
        torch::stack({(states - x.mean) / x.deviation, (actions - u.mean) / u.deviation}, 2);
    std::vector<torch::Tensor> sums;
    for (const torch::Tensor& block : encoded.split_with_sizes({1, 2, 2, 1, 1, 1, 1, 1, 1}, 1))
      sums.push_back(block.sum(1));
    const torch::Tensor inputs = torch::cat(sums, 1);
    const torch::Tensor outputs = network(inputs);
    const torch::Tensor next =
        states.select(1, -1) + inputs.mv(linear[0]) + 0.7 * outputs.select(1, 0);
    const torch::Tensor error = next - rows.select(2, 0).select(1, kWindow + step);
    loss = loss + weights(step, 0) * error.square().mean() / 2;
    const torch::Tensor log_spread = outputs.select(1, 1);
    if (step == 0)
      loss =
          loss + 0.3 * (log_spread + (error.detach() / 0.7 / log_spread.exp()).square() / 2).mean();
    states = torch::cat({states.slice(1, 1), next.unsqueeze(1)}, 1);
  }
  const torch::Tensor their_linear =
      torch::autograd::grad({loss}, {linear}, {}, /*retain_graph=*/true)[0];
  EXPECT_TRUE(nn::tensor(view_of(d_linear)).allclose(their_linear, 1e-4, 1e-5));
  Vector theirs = Vector::Zero(model.mlp.size);
  network.differentiate(loss, theirs.data());
  EXPECT_LE((Vector::Map(d_parameters.data(), theirs.size()) - theirs).cwiseAbs().maxCoeff(),
            2e-5 * theirs.cwiseAbs().maxCoeff());
}

struct RandomNetwork : ::testing::Test {
  static constexpr int kWindow = 20;
  static constexpr int kLanes = 3;

  RandomNetwork() {
    Rng rng(5);
    model.mlp.initialise(model.parameters.data(), rng);
    for (float& weight : model.linear.weights.reshaped())
      weight = static_cast<float>(0.1 * rng.normal());
  }
  [[nodiscard]] History history_from(int row) const {
    History history(data.spec, kLanes, kWindow);
    for (int lane = 0; lane < kLanes; ++lane)
      history.start(lane, data.rows.middleRows(row + lane, kWindow), kWindow);
    return history;
  }
  [[nodiscard]] Matrix forecast(const Dynamics& by, int row) const {
    Matrix next(kLanes, 1);
    by.predict(history_from(row), 0, next);
    return next;
  }

  Dataset data = lagged_logs(1, 60, 1, 0.1, Rng(1));
  NetworkModel model{data.spec, kWindow, 20};
};

TEST_F(RandomNetwork, ItsStoredWeightsGiveTheSameForecastFromThePlainWindow) {
  const auto [linear, mlp, parameters] = model.plain();
  const Matrix encoded = linear.encode(history_from(0), 0, kLanes);
  ASSERT_EQ(encoded.cols(), 2 * kWindow);
  const torch::Tensor own = nn::Network(mlp, parameters.data())(nn::tensor(view_of(encoded)));
  const Matrix more = forecast(model, 0) - forecast(linear, 0);
  EXPECT_TRUE(nn::tensor(view_of(more)).allclose(own.slice(1, 0, 1), 1e-4, 1e-5));

  NetworkModel restored(data.spec, kWindow, 20);
  Checkpoint::restore(restored, Checkpoint::save(model));
  EXPECT_EQ(forecast(restored, 0), forecast(model, 0));
}

TEST_F(RandomNetwork, ATapeGivesEachForecastItsOwnSlopes) {
  const std::shared_ptr<const Dynamics> tape = model.taped();
  const auto slopes = [&](const Dynamics& of, int row) {
    Matrix d_rows = Matrix::Zero(kLanes, 2 * kWindow);
    of.pull_back(kLanes)(history_from(row), Matrix::Ones(kLanes, 1), d_rows);
    return d_rows;
  };
  for (const int first : {0, 20}) {
    for (const int row : {first, first + 7}) EXPECT_EQ(forecast(*tape, row), forecast(model, row));
    for (const int row : {first + 7, first}) EXPECT_EQ(slopes(*tape, row), slopes(model, row));
  }
  constexpr float kNudge = 1e-3F;
  const Matrix exact = slopes(model, 0);
  for (int i = 0; i < 2 * kWindow; ++i) {
    float& value = data.rows.data()[i];
    value += kNudge;
    const float above = forecast(model, 0)(0, 0);
    value -= 2 * kNudge;
    EXPECT_NEAR(exact(0, i), (above - forecast(model, 0)(0, 0)) / (2 * kNudge), 5e-3) << i;
    value += kNudge;
  }
}

// x' = 0.9 x + 0.5 tanh(2 u), with noise of 0.2 where u > 0 and of 0.02 elsewhere.
Dataset unevenly_noisy_logs(Rng rng) {
  Dataset data = lagged_logs(20, 200, 0, 0, rng);
  for (int row = 1; row < data.rows.rows(); ++row) {
    const double u = data.rows(row - 1, 1);
    const double next = 0.9 * data.rows(row - 1, 0) + 0.5 * std::tanh(2 * u);
    if (row % 200 > 0)
      data.rows(row, 0) = static_cast<float>(next + (u > 0 ? 0.2 : 0.02) * rng.normal());
  }
  return data;
}

TEST(NetworkTrainer, LearnsTheMeanAndWhereTheNoiseIsLargeWhateverTheThreadsAndPauses) {
  const Dataset data = unevenly_noisy_logs(Rng(3));
  const NetworkTrainer::Options options{.units = 32, .window = 2, .members = 2, .updates = 600};
  NetworkTrainer trainer(options, data, whole(data), 2, Rng(4));
  train(trainer);
  NetworkEnsemble ensemble = trainer.result();
  EXPECT_TRUE(ensemble.members[0]->starts_from_rest());

  History history(data.spec, 2, 2);
  for (const int lane : {0, 1}) history.start(lane, std::vector{0.5F});
  history.choose(Eigen::Vector2f(-0.6F, 0.6F));
  Matrix next(2, 1);
  Matrix spread(2, 1);
  ensemble.members[0]->predict_with_spread(history, 0, next, spread);
  EXPECT_NEAR(next(0, 0), 0.45 - 0.5 * std::tanh(1.2), 0.04);
  EXPECT_NEAR(next(1, 0), 0.45 + 0.5 * std::tanh(1.2), 0.04);
  const double usual = ensemble.residuals.norm() / std::sqrt(ensemble.residuals.rows());
  EXPECT_LT(usual * spread(0, 0), 0.05);
  EXPECT_NEAR(usual * spread(1, 0), 0.2, 0.05);

  NetworkTrainer paused(options, data, whole(data), 1, Rng(4));
  Metrics unused;
  for (int step = 0; step < 7; ++step) paused.step(unused);
  NetworkTrainer resumed(options, data, whole(data), 1, Rng(4));
  Checkpoint::restore(resumed, Checkpoint::save(paused));
  train(resumed);
  NetworkEnsemble again = resumed.result();
  EXPECT_TRUE(Checkpoint::save(again).serialise() == Checkpoint::save(ensemble).serialise());
}

}  // namespace
}  // namespace inlier
