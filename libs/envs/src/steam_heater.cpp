#include "inlier/envs/steam_heater.hpp"

#include <algorithm>

namespace inlier {
namespace {

// The state. The steam's strength drifts, unmeasured, and the valve's moves arrive two steps late.
enum : std::uint8_t { kOutlet, kSensor, kFeed, kDrift, kArriving, kSent };

constexpr double kGoal = 70;
constexpr double kInlet = 20;
constexpr double kVolume = 120;
constexpr double kUsualFeed = 10;
constexpr double kUsualValve = 50;
constexpr double kSensorSteps = 3;
constexpr double kFeedSteps = 100;  // Between its changes, on average.
constexpr double kDriftDeviation = 0.03;
constexpr double kDriftMemory = 0.998;

}  // namespace

void SteamHeater::Options::keys(Keys& key) {
  key("steps", steps, "Steps in an episode").at_least(1).at_most(1e6);
  key("excitation", excitation,
      "Scales the logging controller's dither and moves; 0 is a fixed controller")
      .at_least(0)
      .at_most(100);
}

SteamHeater::SteamHeater(const Options& options)
    : options_(options),
      spec_{.observations = {Variable::between("T", 50, 90)},
            .disturbances = {Variable::between("F", 7.5, 12.5)},
            .actions = {Variable::between("u", 0, 100)}} {}

std::vector<double> SteamHeater::start(std::int64_t /*episode*/, Rng& rng) const {
  return {kGoal, kGoal, kUsualFeed, kDriftDeviation * rng.normal(), kUsualValve, kUsualValve};
}

double SteamHeater::step(std::span<double> state, std::span<const float> action, Rng& rng) const {
  const double reward = -std::abs(state[kOutlet] - kGoal);
  const double heat = 10 * (1 + state[kDrift]) * state[kArriving];
  state[kOutlet] += (heat + state[kFeed] * (kInlet - state[kOutlet])) / kVolume;
  state[kSensor] += (state[kOutlet] - state[kSensor]) / kSensorSteps;
  state[kArriving] = state[kSent];
  state[kSent] = std::clamp(action[0], 0.0F, 100.0F);
  state[kDrift] = kDriftMemory * state[kDrift] +
                  kDriftDeviation * std::sqrt(1 - kDriftMemory * kDriftMemory) * rng.normal();
  const double next_feed = rng.uniform(spec_.disturbances[0].low, spec_.disturbances[0].high);
  if (rng.uniform() < 1 / kFeedSteps) state[kFeed] = next_feed;
  return reward;
}

void SteamHeater::observe(std::span<const double> state, Rng& rng, std::span<float> out) const {
  out[0] = static_cast<float>(state[kSensor] + 0.1 * rng.normal());
  out[1] = static_cast<float>(state[kFeed]);
}

std::unique_ptr<LoggingController> SteamHeater::controller() const {
  const Loop loop{.low = kGoal - 5,
                  .high = kGoal + 5,
                  .bias = kUsualValve,
                  .gain = 0.6,
                  .integral_steps = 14,
                  .dither = 10};
  return pi_controller(spec_, {loop}, options_.excitation);
}

}  // namespace inlier
