#pragma once

#include <string>

#include "inlier/core/keys.hpp"
#include "inlier/envs/plant.hpp"

namespace inlier {

/// Gymnasium's Pendulum-v1, step for step. It observes theta (0 is upright) and omega.
class Pendulum final : public Plant {
 public:
  struct Options {
    std::string start = "gymnasium";
    int steps = 200;
    void keys(Keys& key);
  };

  /// The density-guided paper's logs stop on entering this band of angles.
  static constexpr double kBandLow = 2 * std::numbers::pi / 5;
  static constexpr double kBandHigh = 3 * std::numbers::pi / 5;
  static bool in_band(double theta);
  /// Whether full torque away from the band keeps the pendulum out of it.
  static bool can_avoid_band(double theta, double omega);

  static double reward(double theta, double omega, double torque);

  explicit Pendulum(Options options);

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override { return options_.steps; }
  [[nodiscard]] std::vector<double> start(std::int64_t episode, Rng& rng) const override;
  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override;
  void observe(std::span<const double> state, Rng& rng, std::span<float> out) const override;

 private:
  Options options_;
  Spec spec_;
};

}  // namespace inlier
