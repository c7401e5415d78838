#include "inlier/envs/process_plant.hpp"

// A stirred tank in which the feed turns into the product, and the product into waste. Both
// reactions give heat. The second needs more, so it is idle until the first runs away, and then
// keeps the tank hot whatever the coolant does. Temperatures are in kelvin, concentrations in
// mol/L and rates per minute. The tank is flushed once a minute, and a step lasts 6 s.
namespace inlier {
namespace {

constexpr int kTicks = 4;
constexpr double kTickMinutes = 0.025;
constexpr double kFeedTemperature = 350;
constexpr double kReactionHeat = 209;  // K for each mol/L
constexpr double kCooling = 2.09;
constexpr double kJacketMinutes = 0.15;

// Arrhenius's law, from the rate at 350 K and the activation energy in kelvin.
double rate(double at_350, double activation, double temperature) {
  return at_350 * std::exp(activation * (1.0 / 350 - 1 / temperature));
}

// upsets: the feed's temperature and its concentration.
void advance(std::span<double> state, const Process::Inputs& inputs) {
  double& product = state[0];
  double& temperature = state[1];
  double& reactant = state[2];
  double& jacket = state[3];
  const double feed_temperature = kFeedTemperature + inputs.ambient + inputs.upsets[0];
  for (int tick = 0; tick < kTicks; ++tick) {
    const double making = kTickMinutes * rate(1, 8750, temperature);
    const double spoiling = kTickMinutes * rate(0.02, 12000, temperature);
    // The concentrations step implicitly, because a runaway's rates dwarf any tick.
    reactant = (reactant + kTickMinutes * (1 + inputs.upsets[1])) / (1 + kTickMinutes + making);
    product = (product + making * reactant) / (1 + kTickMinutes + spoiling);
    temperature += kReactionHeat * (making * reactant + spoiling * product) +
                   kTickMinutes * (feed_temperature - temperature +
                                   inputs.gain * kCooling * (jacket - temperature));
    jacket += kTickMinutes * (inputs.actions[0] - jacket) / kJacketMinutes;
  }
}

double reward(std::span<const double> state) { return state[0]; }

}  // namespace

Process reactor() {
  return {.spec = {.observations = {Variable::between("product", 0, 0.4),
                                    Variable::between("T", 305, 345)},
                   .actions = {Variable::between("coolant", 280, 315)}},
          .cold = {0, 300, 1, 300},
          .resting = {{294, 300}},
          .sensors = {{0.002, 0}, {0.2, 0}},
          .upsets = {{1, 0.9}, {0.01, 0.95}},
          .loops = {{.observation = 1,
                     .low = 318,
                     .high = 332,
                     .bias = 299,
                     .gain = 1,
                     .integral_steps = 30,
                     .dither = 4}},
          .advance = advance,
          .reward = reward};
}

}  // namespace inlier
