#pragma once

#include "inlier/core/keys.hpp"
#include "inlier/envs/plant.hpp"

namespace inlier {

/// The swing-up of the GMM Q-learning paper: theta'' = 9.8 sin theta - 0.01 theta' + torque, with
/// too little torque to lift it at once. It observes theta (0 is upright) and omega. The reward is
/// the mean of cos theta over a step's ticks, and an episode lasts 7 s from rest.
class DoyaPendulum final : public Plant {
 public:
  struct Options {
    int hold = 10;
    int arc = 1;
    double noise = 0;
    void keys(Keys& key);
  };

  static constexpr double kTickSeconds = 0.01;

  explicit DoyaPendulum(const Options& options);

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override;
  [[nodiscard]] std::vector<double> start(std::int64_t episode, Rng& rng) const override;
  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override;
  void observe(std::span<const double> state, Rng& rng, std::span<float> out) const override;

 private:
  Options options_;
  Spec spec_;
};

}  // namespace inlier
