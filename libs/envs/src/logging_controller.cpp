#include "inlier/envs/logging_controller.hpp"

#include <algorithm>
#include <numeric>

#include "inlier/core/agent.hpp"

namespace inlier {
namespace {

constexpr double kOperatingPointSteps = 50;
constexpr double kDitherSteps = 3;

class RandomController final : public LoggingController {
 public:
  explicit RandomController(const Spec& spec) : actions_(spec.actions) {}

  void act(std::span<const float> /*state*/, Rng& rng, std::span<float> action) override {
    for (std::size_t j = 0; j < actions_.size(); ++j) {
      action[j] = static_cast<float>(uniform_in(actions_[j], rng));
    }
  }

 private:
  std::vector<Variable> actions_;
};

class PiController final : public LoggingController {
 public:
  PiController(const Spec& spec, std::vector<Loop> loops, double excitation)
      : actions_(spec.actions),
        loops_(std::move(loops)),
        excitation_(excitation),
        memories_(loops_.size()) {}

  void act(std::span<const float> state, Rng& rng, std::span<float> action) override {
    for (std::size_t j = 0; j < loops_.size(); ++j) {
      const Loop& loop = loops_[j];
      auto& [target, dither, integral] = memories_[j];
      if (!started_ || rng.uniform() < 1 / kOperatingPointSteps) {
        const double reach = std::min(excitation_, 1.0) * (loop.high - loop.low) / 2;
        target = std::midpoint(loop.low, loop.high) + rng.uniform(-reach, reach);
      }
      if (rng.uniform() < 1 / kDitherSteps) dither = excitation_ * loop.dither * rng.uniform(-1, 1);

      const double push = loop.gain * (target - state[loop.observation]);
      const double wanted = loop.bias + push + integral + dither;
      const double applied = std::clamp(wanted, actions_[j].low, actions_[j].high);
      if ((wanted - applied) * push <= 0) integral += push / loop.integral_steps;  // No wind-up.
      action[j] = static_cast<float>(applied);
    }
    started_ = true;
  }

 private:
  struct Memory {
    double target = 0;
    double dither = 0;
    double integral = 0;
  };

  std::vector<Variable> actions_;
  std::vector<Loop> loops_;
  double excitation_;
  std::vector<Memory> memories_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<LoggingController> random_controller(const Spec& spec) {
  return std::make_unique<RandomController>(spec);
}

std::unique_ptr<LoggingController> pi_controller(const Spec& spec, std::vector<Loop> loops,
                                                 double excitation) {
  return std::make_unique<PiController>(spec, std::move(loops), excitation);
}

}  // namespace inlier
