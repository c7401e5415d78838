#include <array>

#include "inlier/envs/process_plant.hpp"

// The energy balance of a teaching board with two transistors on heat sinks. Temperatures are in
// degrees Celsius, powers in percent, and a step lasts 5 s.
namespace inlier {
namespace {

constexpr int kTicks = 2;
constexpr double kTickSeconds = 2.5;
constexpr double kRoom = 22;
constexpr double kCapacity = 2;                // J/K
constexpr std::array kPower = {0.01, 0.0075};  // W for each percent
constexpr double kConvection = 0.007;          // W/K
constexpr double kRadiation = 5.1e-11;         // W/K^4
constexpr double kCoupling = 0.004;            // W/K
constexpr double kSensorSeconds = 20;

double radiated(double celsius) {
  const double squared = (celsius + 273.15) * (celsius + 273.15);
  return kRadiation * squared * squared;
}

// state: the two sensors, then the two heaters. upsets: a draught on each heater, in kelvin.
void advance(std::span<double> state, const Process::Inputs& inputs) {
  for (int tick = 0; tick < kTicks; ++tick) {
    const std::array heaters = {state[2], state[3]};
    for (int i = 0; i < 2; ++i) {
      const double air = kRoom + inputs.ambient + inputs.upsets[i];
      const double watts = inputs.gain * kPower[i] * inputs.actions[i] +
                           kConvection * (air - heaters[i]) + radiated(air) - radiated(heaters[i]) +
                           kCoupling * (heaters[1 - i] - heaters[i]);
      state[2 + i] += kTickSeconds * watts / kCapacity;
      state[i] += kTickSeconds * (heaters[i] - state[i]) / kSensorSeconds;
    }
  }
}

double reward(std::span<const double> state) {
  return -std::abs(state[0] - 50) - std::abs(state[1] - 40);
}

}  // namespace

Process two_heaters() {
  return {
      .spec = {.observations = {Variable::between("T1", 20, 80), Variable::between("T2", 20, 80)},
               .actions = {Variable::between("Q1", 0, 100), Variable::between("Q2", 0, 100)}},
      .cold = {kRoom, kRoom, kRoom, kRoom},
      .resting = {{10, 50}, {10, 50}},
      .sensors = {{0.1, 0.32}, {0.1, 0.32}},
      .upsets = {{1, 0.95}, {1, 0.95}},
      .loops = {{.observation = 0,
                 .low = 42,
                 .high = 56,
                 .bias = 35,
                 .gain = 3,
                 .integral_steps = 40,
                 .dither = 15},
                {.observation = 1,
                 .low = 34,
                 .high = 48,
                 .bias = 30,
                 .gain = 3,
                 .integral_steps = 40,
                 .dither = 15}},
      .advance = advance,
      .reward = reward};
}

}  // namespace inlier
