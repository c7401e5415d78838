// RLtools's own C++ loop on its own pendulum, with its default settings at our two shapes.
// usage: rltools_sac small|large STEPS   prints the microseconds for one step and update
//        rltools_sac learn SEED          prints the seconds until the mean return reaches -200
// Its headers must come in this order.
#include <rl_tools/operations/cpu_mux.h>

#include <rl_tools/nn/optimizers/adam/instance/operations_generic.h>

#include <rl_tools/nn/operations_cpu_mux.h>

#include <rl_tools/nn/layers/sample_and_squash/operations_generic.h>
#include <rl_tools/nn_models/mlp/operations_generic.h>
#include <rl_tools/nn_models/sequential/operations_generic.h>

#include <rl_tools/nn/optimizers/adam/operations_generic.h>
#include <rl_tools/rl/environments/pendulum/operations_cpu.h>

#include <rl_tools/rl/algorithms/sac/loop/core/operations_generic.h>
#include <rl_tools/rl/loop/steps/evaluation/config.h>
#include <rl_tools/rl/loop/steps/evaluation/operations_generic.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <string>

namespace rlt = rl_tools;
using Device = rlt::devices::DEVICE_FACTORY<>;
using Index = Device::index_t;
using Types = rlt::numeric_types::Policy<float>;
using Plant =
    rlt::rl::environments::Pendulum<rlt::rl::environments::pendulum::Specification<float, Index>>;
using Clock = std::chrono::steady_clock;

template <Index kWidth, Index kBatch>
struct Settings : rlt::rl::algorithms::sac::loop::core::DefaultParameters<Types, Index, Plant> {
  struct SAC_PARAMETERS : rlt::rl::algorithms::sac::DefaultParameters<Types, Index, 1> {
    static constexpr Index ACTOR_BATCH_SIZE = kBatch;
    static constexpr Index CRITIC_BATCH_SIZE = kBatch;
  };
  static constexpr Index N_WARMUP_STEPS = kBatch;
  static constexpr Index N_WARMUP_STEPS_CRITIC = kBatch;
  static constexpr Index N_WARMUP_STEPS_ACTOR = kBatch;
  static constexpr Index STEP_LIMIT = 200'000;
  static constexpr Index REPLAY_BUFFER_CAP = STEP_LIMIT;
  static constexpr Index ACTOR_HIDDEN_DIM = kWidth;
  static constexpr Index CRITIC_HIDDEN_DIM = kWidth;
};

template <Index kWidth, Index kBatch>
using Loop =
    rlt::rl::algorithms::sac::loop::core::Config<Types, Index, Device::SPEC::RANDOM::ENGINE<>,
                                                 Plant, Settings<kWidth, kBatch>>;

template <class Config>
auto start(Device& device, Index seed) {
  auto state = std::make_unique<typename Config::template State<Config>>();
  rlt::malloc(device, *state);
  rlt::init(device, *state, seed);
  return state;
}

double seconds_since(Clock::time_point then) {
  return std::chrono::duration<double>(Clock::now() - then).count();
}

template <Index kWidth, Index kBatch>
void time_steps(int steps) {
  Device device;
  const auto state = start<Loop<kWidth, kBatch>>(device, 1);
  while (state->step < kBatch + 20) rlt::step(device, *state);
  const auto then = Clock::now();
  for (int step = 0; step < steps; ++step) rlt::step(device, *state);
  std::printf("{\"us\": %f}\n", seconds_since(then) * 1e6 / steps);
}

// Steps on which it is scored are left off the clock, as they are for us.
void time_learning(Index seed) {
  constexpr Index kInterval = 250;
  using Core = Loop<64, 100>;
  namespace evaluation = rlt::rl::loop::steps::evaluation;
  Device device;
  const auto state =
      start<evaluation::Config<Core, evaluation::Parameters<Types, Index, Core, 100, kInterval>>>(
          device, seed);
  double seconds = 0;
  while (state->step < 50'000) {
    const Index step = state->step;
    const auto then = Clock::now();
    rlt::step(device, *state);
    if (step % kInterval != 0) {
      seconds += seconds_since(then);
    } else if (rlt::get(state->evaluation_results, 0, step / kInterval).returns_mean >= -200) {
      break;
    }
  }
  std::printf("{\"seconds\": %f, \"steps\": %zu}\n", seconds, state->step);
}

int main(int /*argc*/, char** argv) {
  const std::string mode = argv[1];
  const int number = std::stoi(argv[2]);
  if (mode == "small") time_steps<64, 100>(number);
  if (mode == "large") time_steps<256, 256>(number);
  if (mode == "learn") time_learning(number);
}
