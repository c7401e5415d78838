// Fits a world model to random pendulum episodes, assembled by hand from the libraries. It writes
// dynamics.pt, loads it back as any TorchScript model would be, and prints its forecast errors.
//
// usage: train_world_model FOLDER [EPISODES]
#include <fmt/format.h>

#include <filesystem>

#include "inlier/core/files.hpp"
#include "inlier/envs/collect.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/train/train.hpp"
#include "inlier/world_model/ensemble_trainer.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/script_model.hpp"

using namespace inlier;

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::fputs("usage: train_world_model FOLDER [EPISODES]\n", stderr);
    return 2;
  }
  const std::filesystem::path file = std::filesystem::path(argv[1]) / "dynamics.pt";
  const std::int64_t episodes = argc > 2 ? std::stoll(argv[2]) : 200;

  // Logs. read_logs() in inlier::data makes the same Dataset from files.
  const Rng rng(1);
  const auto plant = simulate(std::make_shared<Pendulum>(Pendulum::Options{}), /*lanes=*/1);
  Dataset logs = collect(*plant, /*policy=*/nullptr, {.episodes = episodes}, rng.fork("logs"));
  const Split parts = split(logs, rng.fork("split"));
  const Part learnable = joined(parts.training, parts.validation);
  logs.spec = standardised_on(logs, learnable);

  // One LSTM on a window of four rows. Left open, the window is chosen from the data.
  EnsembleTrainer trainer({.window = 4, .members = 1}, logs, learnable, Hardware{},
                          rng.fork("model"));
  train(trainer, {.points = 8, .on_point = [](const Metrics& metrics) {
                    const Curve& errors = *metrics.find("dynamics/validation_error");
                    fmt::println(stderr, "{:>5} updates: held-out error {:.4f}",
                                 errors.steps.back(), errors.values.back());
                  }});
  write_new_file(file, trainer.result().files().at("dynamics.pt"));

  const std::unique_ptr<Dynamics> loaded = load_dynamics(file, logs.spec, std::nullopt, "cpu");
  constexpr int kSteps = 20;
  const std::vector<std::int64_t> starts =
      thinned(anchors(parts.test, loaded->window(), kSteps), 200);
  const Eigen::MatrixXd errors = forecast_errors(*loaded, logs, starts, kSteps);
  const Eigen::MatrixXd baseline = forecast_errors(*no_change(), logs, starts, kSteps);
  for (int j = 0; j < errors.cols(); ++j) {
    fmt::println("{}: {:.4f} after {} steps; assuming no change, {:.4f}",
                 logs.spec.observations[j].name, errors(kSteps - 1, j), kSteps,
                 baseline(kSteps - 1, j));
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
