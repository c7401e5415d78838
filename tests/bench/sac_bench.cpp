// SAC on the pendulum, on-line.
// usage: sac_bench update WIDTH BATCH BACKEND THREADS [SIMD]  one step and update, in microseconds
//        sac_bench learn SEED BACKEND STEPS                   the learning curve, with the defaults
// BACKEND is fused or torch; for `update`, float32 is fused without bfloat16.
#include <fmt/ranges.h>

#include "inlier/agents/sac.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/kernels/simd.hpp"
#include "inlier/nn/runtime.hpp"
#include "inlier/train/rollouts.hpp"
#include "measure.hpp"

namespace inlier {
namespace {

using Arguments = std::vector<std::string>;

Problem pendulum(int threads) {
  const auto plant = std::make_shared<Pendulum>(Pendulum::Options{});
  nn::prepare({.threads = threads});
  return {.spec = plant->spec(),
          .environment = [plant](int lanes) { return simulate(plant, lanes); },
          .reward_mean = -6,
          .reward_span = 13,
          .hardware = {.threads = threads}};
}

void time_updates(const Arguments& arguments) {
  const int width = std::stoi(arguments.at(1));
  if (arguments.size() > 5) kernels::use_simd_target(arguments[5]);
  const double peak = kernels::measure_peak_flops();
  Sac agent({.hidden = {width, width},
             .batch = std::stoi(arguments.at(2)),
             .updates = 1'000'000,
             .backend = arguments.at(3) == "torch" ? "torch" : "fused",
             .precision = arguments.at(3) == "float32" ? std::optional("float32") : std::nullopt,
             .rate = 1e-3},
            pendulum(std::stoi(arguments.at(4))), Rng(1));
  Metrics metrics;
  while (agent.progress().done < 20) agent.step(metrics);
  int steps = 0;
  double taken = 0;
  for (; taken < 700'000; ++steps) taken += microseconds_for([&] { agent.step(metrics); });
  fmt::println(R"({{"us": {}, "peak_flops": {}}})", taken / steps, peak);
}

// Scoring is left off the clock. A count of 0 steps means until the return reaches -200.
void time_learning(const Arguments& arguments) {
  constexpr int kInterval = 250;
  constexpr int kEpisodes = 100;
  const int steps = std::stoi(arguments.at(3));
  const Problem problem = pendulum(1);
  Rng rng(std::stoi(arguments.at(1)));
  Sac agent({.backend = arguments.at(2)}, problem, rng.fork("agent"));
  Metrics metrics;
  std::vector<double> returns;
  double seconds = 0;
  while (kInterval * std::ssize(returns) < (steps > 0 ? steps : agent.progress().total)) {
    seconds += 1e-6 * microseconds_for([&] {
                 for (int step = 0; step < kInterval; ++step) agent.step(metrics);
               });
    returns.push_back(
        score(roll_out(*problem.environment(kEpisodes), kEpisodes, agent.policy(), Rng(rng.bits())))
            .reward);
    if (steps == 0 && returns.back() >= -200) break;
  }
  fmt::println(R"({{"seconds": {}, "steps": {}, "returns": [{}]}})", seconds,
               kInterval * returns.size(), fmt::join(returns, ", "));
}

}  // namespace
}  // namespace inlier

int main(int argc, char** argv) try {
  const inlier::Arguments arguments(argv + 1, argv + argc);
  arguments.at(0) == "update" ? inlier::time_updates(arguments) : inlier::time_learning(arguments);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
