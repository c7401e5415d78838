#include <algorithm>

#include "inlier/envs/equipment_plant.hpp"

// Oxygen and ammonia are in mg/l, the flow in cubic metres an hour, and a step lasts 5 minutes.
namespace inlier {
namespace {

constexpr int kHour = 12;
constexpr int kDay = 24 * kHour;
constexpr int kStepsBetweenAnalyses = 2 * kHour;

// A PI loop on the oxygen moves the valve and stages the second blower. Operators move its
// set-point, and now and then run the basin by hand.
class OxygenLoop final : public LoggingController {
 public:
  void act(std::span<const float> state, Rng& rng, std::span<float> action) override {
    if (wanted_ == 0 || rng.uniform() < 1.0 / (4 * kHour)) wanted_ = rng.uniform(0.9, 3);
    if (by_hand_ == 0 && rng.uniform() < 1.0 / (5 * kHour)) {
      by_hand_ = 3 + static_cast<int>(rng.index(kHour));
      first_ = rng.uniform() < 0.7;
      second_ = rng.uniform() < 0.5;
      valve_ = rng.uniform(0, 100);
    }
    const double error = wanted_ - state[0];
    if (by_hand_ > 0) {
      --by_hand_;
    } else {
      first_ = true;
      valve_ = std::clamp(valve_ + 12 * (error - error_) + 8 * error, 0.0, 100.0);
      if (second_ ? valve_ < 10 : valve_ > 97 && error > 0.15) {
        second_ = !second_;
        valve_ = second_ ? 45 : 60;
      }
    }
    error_ = error;
    action[0] = first_ ? 1 : 0;
    action[1] = second_ ? 1 : 0;
    action[2] = static_cast<float>(valve_);
  }

 private:
  double wanted_ = 0;
  double error_ = 0;
  double valve_ = 50;
  bool first_ = true;
  bool second_ = false;
  int by_hand_ = 0;  // Steps left.
};

Matrix inflow(int count, Rng& rng) {
  Matrix flow = slow_noise(count, 15, 0.97, rng);
  for (int step = 0; step < count; ++step)
    flow(step, 0) += static_cast<float>(400 + 120 * std::sin(2 * std::numbers::pi * step / kDay));
  return flow;
}

// state: the oxygen, the ammonia as last analysed, and the ammonia.
double advance(std::span<double> state, std::span<const double> disturbances,
               std::span<const float> action, int step) {
  constexpr int kTicks = 10;
  constexpr double kHours = 1.0 / (kHour * kTicks);
  double& oxygen = state[0];
  double& ammonia = state[2];
  const double flow = disturbances[0];
  const double air = (action[0] + 0.9 * action[1]) * (0.25 + 0.75 * action[2] / 100);
  const double cost = (action[0] + action[1]) * (0.5 + 0.005 * action[2]) +
                      3 * std::max(ammonia - 3, 0.0) + 5 * std::max(0.8 - oxygen, 0.0);
  for (int tick = 0; tick < kTicks; ++tick) {
    const double rate = 5.5 * ammonia / (1 + ammonia) * oxygen / (0.7 + oxygen);
    const double used = 4.3 * rate + 8 * flow / 400 * oxygen / (0.2 + oxygen);
    oxygen = std::max(oxygen + kHours * (3.4 * air * (9 - oxygen) - used), 0.0);
    ammonia += kHours * (flow / 4000 * (30 - ammonia) - rate);
  }
  if ((step + 1) % kStepsBetweenAnalyses == 0) state[1] = ammonia;
  return -cost;
}

}  // namespace

Equipment aeration_basin() {
  return {
      .spec = {.observations = {Variable::between("DO", 0, 6), Variable::between("N", 0, 10)},
               .disturbances = {Variable::between("Q", 220, 580)},
               .actions = {Variable::with_levels("B1", {0, 1}), Variable::with_levels("B2", {0, 1}),
                           Variable::between("V", 0, 100)}},
      .steps = 2 * kDay,
      .start =
          [](Rng& rng) {
            const double ammonia = rng.uniform(1.2, 2.5);
            return std::vector{rng.uniform(1.2, 2.5), ammonia, ammonia};
          },
      .surroundings = inflow,
      .advance = advance,
      .noise = {0.02, 0},
      .controller = [] { return std::make_unique<OxygenLoop>(); }};
}

}  // namespace inlier
