// Times one SAC update on the pendulum's shapes, with its sampling and noise.
// usage: sac_bench WIDTH BATCH BACKEND THREADS [SIMD_TARGET]
#include <fmt/format.h>

#include <chrono>

#include "inlier/agents/sac.hpp"
#include "inlier/envs/pendulum.hpp"
#include "inlier/kernels/simd.hpp"
#include "inlier/nn/runtime.hpp"

using namespace inlier;

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int width = std::stoi(arguments.at(0));
  if (arguments.size() > 4) kernels::use_simd_target(arguments[4]);
  const auto plant = std::make_shared<Pendulum>(Pendulum::Options{});
  const Problem problem{.spec = plant->spec(),
                        .environment = [&](int lanes) { return simulate(plant, lanes); },
                        .reward_span = 10,
                        .hardware = {.threads = std::stoi(arguments.at(3))}};
  nn::prepare(problem.hardware);
  Sac agent({.hidden = {width, width},
             .batch = std::stoi(arguments.at(1)),
             .updates = 1'000'000,
             .backend = arguments.at(2),
             .rate = 3e-4},
            problem, Rng(1));
  Metrics metrics;
  while (agent.progress().done < 20) agent.step(metrics);

  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  int steps = 0;
  for (; Clock::now() - start < std::chrono::milliseconds(700); ++steps) agent.step(metrics);
  const std::chrono::duration<double, std::micro> spent = Clock::now() - start;
  fmt::println(R"({{"us": {}, "peak_flops": {}}})", spent.count() / steps, kernels::measure_peak_flops());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
