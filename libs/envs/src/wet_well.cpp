#include <algorithm>
#include <array>

#include "inlier/envs/equipment_plant.hpp"

// The level is in metres, flows are in units of one pump's, and a step lasts a minute.
namespace inlier {
namespace {

constexpr int kDay = 1440;
constexpr double kLowest = 0.5;
constexpr double kHighest = 3.2;
constexpr double kRim = 4;
constexpr double kCostOfAMetreBeyond = 10;

// One pump leads, and the other joins it higher up. Operators move the floats, and swap the lead.
class FloatSwitches final : public LoggingController {
 public:
  void act(std::span<const float> state, Rng& rng, std::span<float> action) override {
    constexpr double kStepsBetweenMoves = 120;
    constexpr double kLagsBy = 0.2;
    if (start_ == 0 || rng.uniform() < 1 / kStepsBetweenMoves) {
      start_ = rng.uniform(1.6, 3.02);
      stop_ = std::max(start_ - rng.uniform(0.3, 1.1), 0.7);
      lead_ = static_cast<int>(rng.index(2));
    }
    for (int pump = 0; pump < 2; ++pump) {
      const double lag = pump == lead_ ? 0 : kLagsBy;
      running_[pump] = state[0] > start_ + lag || (running_[pump] && state[0] > stop_ + lag);
      action[pump] = running_[pump] ? 1 : 0;
    }
  }

 private:
  double start_ = 0;
  double stop_ = 0;
  int lead_ = 0;
  std::array<bool, 2> running_{};
};

Matrix inflow(int count, Rng& rng) {
  Matrix flow = slow_noise(count, 0.08, 0.98, rng);
  for (int step = 0; step < count; ++step) {
    const double daily = 0.8 + 0.4 * std::sin(2 * std::numbers::pi * step / kDay);
    flow(step, 0) = static_cast<float>(std::max(flow(step, 0) + daily, 0.0));
  }
  return flow;
}

double advance(std::span<double> state, std::span<const double> disturbances,
               std::span<const float> action, int /*step*/) {
  const double level = state[0];
  const double pumped = action[0] + action[1];
  state[0] = std::clamp(level + 0.1 * (disturbances[0] - pumped), 0.0, kRim);
  return -pumped * (1 - 0.1 * level) -
         kCostOfAMetreBeyond * std::max({level - kHighest, kLowest - level, 0.0});
}

}  // namespace

Equipment wet_well() {
  return {.spec = {.observations = {Variable::between("L", 0, kRim)},
                   .disturbances = {Variable::between("Q", 0, 1.6)},
                   .actions = {Variable::with_levels("P1", {0, 1}),
                               Variable::with_levels("P2", {0, 1})}},
          .steps = kDay,
          .start = [](Rng& rng) { return std::vector{rng.uniform(1.5, 2.8)}; },
          .surroundings = inflow,
          .advance = advance,
          .noise = {0.005},
          .controller = [] { return std::make_unique<FloatSwitches>(); }};
}

}  // namespace inlier
