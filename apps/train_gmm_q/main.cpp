// GMM Q-learning on the swing-up, assembled by hand. Run again, it resumes from its checkpoint.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "inlier/agents/gmm_q.hpp"
#include "inlier/core/files.hpp"
#include "inlier/envs/doya_pendulum.hpp"
#include "inlier/export/torchscript.hpp"
#include "inlier/train/train.hpp"

namespace {

using namespace inlier;

struct Arguments {
  std::filesystem::path out;
  int episodes = 30;
  std::uint64_t seed = 1;
  bool online = false;
};

void run(const Arguments& arguments) {
  // What to learn: a plant, in as many lanes as the agent or the scoring asks for.
  const auto plant = std::make_shared<DoyaPendulum>(DoyaPendulum::Options{});
  const Problem problem{.spec = plant->spec(),
                        .discount = GmmQOptions::kDiscount,
                        .environment = [plant](int lanes) { return simulate(plant, lanes); }};

  GmmQOptions options = arguments.online ? GmmQOptions::online() : GmmQOptions{};
  options.episodes = arguments.episodes;
  const Rng rng(arguments.seed);
  GmmQ agent(options, problem, rng.fork("agent"));

  // Q-learning can slip, so score the policy as it goes and keep the best.
  BestPolicy best(problem.environment, 32, rng.fork("scoring"));
  const auto print = [&](const Metrics& metrics) {
    fmt::print("episode {:4}  return {:6.1f}  Gaussians {}\n", agent.progress().done,
               metrics.find("eval/mean_reward")->values.back(), agent.policy().mixture().size());
  };
  // Each set of arguments has a checkpoint of its own.
  const std::string checkpoint =
      fmt::format("{}-seed{}-episodes{}", options.preset, arguments.seed, arguments.episodes);
  std::filesystem::create_directories(arguments.out);
  train(agent, {.points = 10,
                .evaluate = [&](Metrics& metrics) { best.consider(agent.policy(), metrics); },
                .on_point = print,
                .checkpoint = arguments.out / checkpoint,
                .also_saved = &best});

  write_new_file(arguments.out / "policy.pt",
                 exports::torchscript(Controller::around(best.policy(), problem.spec)));
  fmt::print("wrote {}\n", (arguments.out / "policy.pt").string());
}

}  // namespace

int main(int argc, char** argv) try {
  Arguments arguments;
  CLI::App app("Trains gmm-q on doya-pendulum, and writes policy.pt");
  app.add_option("--out", arguments.out, "The folder to write in")->required();
  app.add_option("--episodes", arguments.episodes, "Episodes of 7 s")->check(CLI::PositiveNumber);
  app.add_option("--seed", arguments.seed, "The same seed gives the same policy");
  app.add_flag("--online", arguments.online, "Use each transition once, as the paper does");
  CLI11_PARSE(app, argc, argv);
  run(arguments);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
