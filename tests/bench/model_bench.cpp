// The paper's LSTM-50 on a window of 4: microseconds for a sample in training, and in a rollout.
#include <fmt/format.h>

#include "inlier/envs/collect.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/kernels/simd.hpp"
#include "inlier/world_model/ensemble_trainer.hpp"
#include "measure.hpp"

int main() try {
  using namespace inlier;
  constexpr int kBatch = 256;
  constexpr int kUpdates = 1500;
  const Dataset logs = collect(*simulate(std::make_shared<Pendulum>(Pendulum::Options{}), 1),
                               nullptr, {.episodes = 500}, Rng(1));
  EnsembleTrainer trainer({.units = 50,
                           .window = 4,
                           .members = 1,
                           .linear = false,
                           .updates = kUpdates,
                           .batch = kBatch},
                          logs, whole(logs), {}, Rng(1));
  Metrics metrics;
  const double fitting = microseconds_for([&] {
    while (trainer.progress().done < trainer.progress().total) trainer.step(metrics);
  });
  const double training = fitting / static_cast<double>(kBatch * trainer.progress().done);

  const std::shared_ptr<LstmModel> model = trainer.result().members.front();
  History history(logs.spec, kBatch, 4);
  for (int lane = 0; lane < kBatch; ++lane) history.start(lane, logs.rows.middleRows(lane, 4), 4);
  Matrix next(kBatch, 2);
  const double predicting = microseconds_for([&] {
    for (int step = 0; step < kUpdates; ++step) model->predict(history, 0, next);
  });
  const double rollout = predicting / (kBatch * kUpdates);
  fmt::println(R"({{"training": {}, "rollout": {}, "peak_flops": {}}})", training, rollout,
               kernels::measure_peak_flops());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
