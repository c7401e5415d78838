#include <algorithm>
#include <array>

#include "inlier/envs/process_plant.hpp"

// Tanks 3 and 4 drain into tanks 1 and 2. Pump 1 feeds tanks 1 and 4 through a heater. Pump 2 feeds
// tanks 2 and 3, partly with water from tank 2's drain. Lengths are in centimetres, temperatures in
// degrees Celsius and actions in percent, and a step lasts 5 s.
namespace inlier {
namespace {

constexpr int kTicks = 2;
constexpr double kTickSeconds = 2.5;
constexpr std::array<double, 4> kArea = {28, 32, 28, 32};
constexpr std::array kOutlet = {0.071, 0.057, 0.05, 0.05};
constexpr std::array kToLowerTank = {0.65, 0.6};
constexpr double kGravity = 981;
constexpr double kRim = 25;
constexpr double kSump = 2;  // Of water below each outlet.
constexpr double kFullFlow = 20;
constexpr double kSupply = 18;
constexpr double kRecycled = 0.3;
constexpr double kHeaterVolume = 150;
constexpr double kHeating = 3.6;  // K cm^3/s for each percent: 1.5 kW in all.
constexpr double kBoiling = 100;

// state: four levels, four temperatures, and the heater's. upsets: each pump's relative flow, and
// the supply's temperature.
void advance(std::span<double> state, const Process::Inputs& inputs) {
  const std::span<double> level = state.first(4);
  const std::span<double> warmth = state.subspan(4, 4);
  double& heater = state[8];
  const double supply = kSupply + inputs.ambient + inputs.upsets[2];
  std::array<double, 2> flow{};
  for (int pump = 0; pump < 2; ++pump) {
    const double speed = inputs.actions[pump] / 100;
    flow[pump] =
        inputs.gain * kFullFlow * speed * std::sqrt(speed) * std::max(1 + inputs.upsets[pump], 0.0);
  }
  for (int tick = 0; tick < kTicks; ++tick) {
    const std::array stream = {heater, std::lerp(supply, warmth[1], kRecycled)};
    std::array<double, 4> drain{};
    for (int i = 0; i < 4; ++i) drain[i] = kOutlet[i] * std::sqrt(2 * kGravity * level[i]);
    for (int i = 0; i < 4; ++i) {
      const bool lower = i < 2;
      const int pump = lower ? i : 3 - i;
      const double fed = flow[pump] * (lower ? kToLowerTank[pump] : 1 - kToLowerTank[pump]);
      const double falling = lower ? drain[i + 2] : 0;
      const double heat =
          fed * (stream[pump] - warmth[i]) + (lower ? falling * (warmth[i + 2] - warmth[i]) : 0);
      warmth[i] += kTickSeconds * heat / (kArea[i] * (level[i] + kSump));
      level[i] =
          std::clamp(level[i] + kTickSeconds * (fed + falling - drain[i]) / kArea[i], 0.0, kRim);
    }
    const double heat = flow[0] * (supply - heater) + inputs.gain * kHeating * inputs.actions[2];
    heater = std::min(heater + kTickSeconds * heat / kHeaterVolume, kBoiling);
  }
}

double reward(std::span<const double> state) {
  return -std::abs(state[0] - 12) - std::abs(state[1] - 13) - 0.5 * std::abs(state[4] - 30);
}

}  // namespace

Process four_tanks() {
  Process process{
      .spec = {.actions = {Variable::between("pump1", 20, 100), Variable::between("pump2", 20, 100),
                           Variable::between("heater", 0, 100)}},
      .cold = {10, 10, 3, 3, kSupply, kSupply, kSupply, kSupply, kSupply},
      .resting = {{56, 70}, {52, 66}, {25, 60}},
      .delay = 3,
      .upsets = {{0.02, 0.95}, {0.02, 0.95}, {0.5, 0.98}},
      .loops = {{.observation = 0,
                 .low = 9.5,
                 .high = 13.5,
                 .bias = 64,
                 .gain = 3,
                 .integral_steps = 30,
                 .dither = 8},
                {.observation = 1,
                 .low = 11.5,
                 .high = 15.5,
                 .bias = 60,
                 .gain = 3,
                 .integral_steps = 30,
                 .dither = 8},
                {.observation = 4,
                 .low = 26,
                 .high = 34,
                 .bias = 45,
                 .gain = 2,
                 .integral_steps = 20,
                 .dither = 12}},
      .advance = advance,
      .reward = reward};
  for (const char* name : {"h1", "h2", "h3", "h4"}) {
    process.spec.observations.push_back(Variable::between(name, 0, kRim));
    process.sensors.push_back({0.05, 0});
  }
  for (const char* name : {"T1", "T2", "T3", "T4"}) {
    process.spec.observations.push_back(Variable::between(name, 15, 50));
    process.sensors.push_back({0.1, 0.0625});
  }
  return process;
}

}  // namespace inlier
