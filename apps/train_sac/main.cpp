// Trains SAC on the pendulum, assembled by hand from the libraries, and writes policy.pt.
// Stop it and start it again, and it resumes from its checkpoint.
//
// usage: train_sac FOLDER [UPDATES]
#include <fmt/format.h>

#include <filesystem>

#include "inlier/agents/sac.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/core/files.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/export/torchscript.hpp"
#include "inlier/train/checkpoint_files.hpp"
#include "inlier/train/rollouts.hpp"
#include "inlier/train/train.hpp"

using namespace inlier;

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::fputs("usage: train_sac FOLDER [UPDATES]\n", stderr);
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const std::int64_t updates = argc > 2 ? std::stoll(argv[2]) : 15'000;
  std::filesystem::create_directories(folder);

  // The problem: a plant, and roughly where its rewards lie.
  const auto plant = std::make_shared<Pendulum>(Pendulum::Options{});
  const Problem problem{.spec = plant->spec(),
                        .environment = [&](int lanes) { return simulate(plant, lanes); },
                        .reward_mean = -6,
                        .reward_span = 12};

  // Each use of randomness has a generator of its own.
  const Rng rng(1);
  Sac agent({.updates = updates}, problem, rng.fork("agent"));
  BestPolicy best(problem.environment, /*lanes=*/32, rng.fork("validation"));
  const std::filesystem::path checkpoint = folder / fmt::format("sac-{}", updates);
  train(agent, {.points = 10,
                .evaluate = [&](Metrics& metrics) { best.consider(agent.policy(), metrics); },
                .on_point =
                    [](const Metrics& metrics) {
                      const Curve& returns = *metrics.find("eval/mean_reward");
                      fmt::println(stderr, "{:>7} updates: return {:.0f}", returns.steps.back(),
                                   returns.values.back());
                    },
                .checkpoint = checkpoint,
                .also_saved = &best});

  // Export the best policy, and score the same controller on fresh starts.
  const auto controller =
      std::make_shared<const Controller>(Controller::around(best.policy(), problem.spec));
  write_new_file(folder / "policy.pt", exports::torchscript(*controller));
  DeployedPolicy deployed(controller);
  CheckpointFiles(checkpoint).remove();
  constexpr int kEpisodes = 200;
  const Score result =
      score(roll_out(*problem.environment(kEpisodes), kEpisodes, deployed, rng.fork("test")));
  fmt::println("return {:.1f}", result.reward);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
