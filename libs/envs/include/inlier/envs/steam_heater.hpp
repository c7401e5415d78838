#pragma once

#include "inlier/core/keys.hpp"
#include "inlier/envs/plant.hpp"

namespace inlier {

/// A steam valve heats a feed whose flow steps at random and is measured. A sluggish PI loop holds
/// the outlet at 70 °C. A step lasts 10 s, and earns minus the true temperature's error.
class SteamHeater final : public Plant {
 public:
  struct Options {
    int steps = 200;
    double excitation = 0;
    void keys(Keys& key);
  };

  explicit SteamHeater(const Options& options);

  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override { return options_.steps; }
  [[nodiscard]] std::vector<double> start(std::int64_t episode, Rng& rng) const override;
  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override;
  void observe(std::span<const double> state, Rng& rng, std::span<float> out) const override;
  [[nodiscard]] std::unique_ptr<LoggingController> controller() const override;

 private:
  Options options_;
  Spec spec_;
};

}  // namespace inlier
