#include "inlier/envs/doya_pendulum.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr double kGravity = 9.8;
constexpr double kFriction = 0.01;
constexpr double kMaxSpeed = 8;
constexpr double kMaxTorque = 5;
constexpr int kEpisodeTicks = 700;

}  // namespace

void DoyaPendulum::Options::keys(Keys& key) {
  key("hold", hold, "Ticks of 0.01 s in a step").at_least(1).at_most(kEpisodeTicks);
  key("arc", arc, "Episodes over which the starts widen from upright to the whole circle")
      .at_least(1);
  key("noise", noise, "Deviation of a random torque that is added at each tick")
      .at_least(0)
      .at_most(1e6);
}

DoyaPendulum::DoyaPendulum(const Options& options)
    : options_(options),
      spec_{.observations = {Variable::radians("theta"),
                             Variable::between("omega", -kMaxSpeed, kMaxSpeed)},
            .actions = {Variable::between("torque", -kMaxTorque, kMaxTorque)}} {}

int DoyaPendulum::episode_length() const {
  return (kEpisodeTicks + options_.hold - 1) / options_.hold;
}

std::vector<double> DoyaPendulum::start(std::int64_t episode, Rng& rng) const {
  const double reach = std::numbers::pi * std::min(1.0, (episode + 1.0) / options_.arc);
  return {rng.uniform(-reach, reach), 0};
}

double DoyaPendulum::step(std::span<double> state, std::span<const float> action, Rng& rng) const {
  double& theta = state[0];
  double& omega = state[1];
  const double held = std::clamp<double>(action[0], -kMaxTorque, kMaxTorque);
  double heights = 0;
  for (int tick = 0; tick < options_.hold; ++tick) {
    const double torque = options_.noise > 0 ? held + options_.noise * rng.normal() : held;
    omega += (kGravity * std::sin(theta) - kFriction * omega + torque) * kTickSeconds;
    omega = std::clamp(omega, -kMaxSpeed, kMaxSpeed);
    theta = wrap_angle(theta + omega * kTickSeconds);
    heights += std::cos(theta);
  }
  return heights / options_.hold;
}

void DoyaPendulum::observe(std::span<const double> state, Rng& /*rng*/,
                           std::span<float> out) const {
  out[0] = static_cast<float>(state[0]);
  out[1] = static_cast<float>(state[1]);
}

}  // namespace inlier
