#include "inlier/envs/pendulum.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kMaxSpeed = 8;
constexpr double kMaxTorque = 2;
constexpr double kStepSeconds = 0.05;

// With g = 10 and unit mass and length, 3g / 2l is 15 and 3 / ml^2 is 3.
void advance(double& theta, double& omega, double torque) {
  omega += (15 * std::sin(theta) + 3 * torque) * kStepSeconds;
  omega = std::clamp(omega, -kMaxSpeed, kMaxSpeed);
  theta += omega * kStepSeconds;
}

}  // namespace

void Pendulum::Options::keys(Keys& key) {
  key("start", start,
      "gymnasium (any angle, omega in [-1, 1]), avoidable (those that can stay out of the "
      "paper's band), anywhere (omega in [-2, 2]) or rest (hanging)")
      .one_of({"gymnasium", "avoidable", "anywhere", "rest"});
  key("steps", steps, "Steps in an episode").at_least(1).at_most(1e6);
}

bool Pendulum::in_band(double theta) {
  theta = wrap_angle(theta);
  return theta >= kBandLow && theta <= kBandHigh;
}

bool Pendulum::can_avoid_band(double theta, double omega) {
  theta = wrap_angle(theta);
  const double torque = theta > kBandHigh ? kMaxTorque : -kMaxTorque;
  for (int step = 0; step < Options().steps && theta > -kPi / 2 && theta < kPi; ++step) {
    if (in_band(theta)) return false;
    advance(theta, omega, torque);
  }
  return true;
}

double Pendulum::reward(double theta, double omega, double torque) {
  theta = wrap_angle(theta);
  return -(theta * theta + 0.1 * omega * omega + 0.001 * torque * torque);
}

Pendulum::Pendulum(Options options)
    : options_(std::move(options)),
      spec_{.observations = {Variable::radians("theta"),
                             Variable::between("omega", -kMaxSpeed, kMaxSpeed)},
            .actions = {Variable::between("torque", -kMaxTorque, kMaxTorque)}} {}

std::vector<double> Pendulum::start(std::int64_t /*episode*/, Rng& rng) const {
  if (options_.start == "rest") return {kPi, 0};
  const double speed = options_.start == "anywhere" ? 2 : 1;
  while (true) {
    const double theta = rng.uniform(-kPi, kPi);
    const double omega = rng.uniform(-speed, speed);
    if (options_.start != "avoidable" || can_avoid_band(theta, omega)) return {theta, omega};
  }
}

double Pendulum::step(std::span<double> state, std::span<const float> action, Rng& /*rng*/) const {
  const double torque = std::clamp<double>(action[0], -kMaxTorque, kMaxTorque);
  const double earned = reward(state[0], state[1], torque);
  advance(state[0], state[1], torque);
  return earned;
}

void Pendulum::observe(std::span<const double> state, Rng& /*rng*/, std::span<float> out) const {
  out[0] = static_cast<float>(wrap_angle(state[0]));
  out[1] = static_cast<float>(state[1]);
}

}  // namespace inlier
