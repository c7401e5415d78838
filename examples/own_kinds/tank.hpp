#pragma once

#include <algorithm>
#include <inlier/core/keys.hpp>
#include <inlier/envs/plant.hpp>

/// A pump fills a tank, and a hole drains it. The aim is to keep it half full.
class Tank final : public inlier::Plant {
 public:
  struct Options {
    double hole = 0.1;
    void keys(inlier::Keys& key) { key("hole", hole, "A full tank's loss in a step").above(0); }
  };

  explicit Tank(Options options) : options_(options) {}

  [[nodiscard]] const inlier::Spec& spec() const override { return spec_; }
  [[nodiscard]] int episode_length() const override { return 50; }

  [[nodiscard]] std::vector<double> start(std::int64_t /*episode*/,
                                          inlier::Rng& rng) const override {
    return {rng.uniform(0, 1)};
  }

  double step(std::span<double> state, std::span<const float> action,
              inlier::Rng& /*rng*/) const override {
    double& level = state[0];
    level = std::clamp(level + 0.15 * action[0] - options_.hole * std::sqrt(level), 0.0, 1.0);
    return -std::abs(level - 0.5);
  }

  void observe(std::span<const double> state, inlier::Rng& rng,
               std::span<float> out) const override {
    out[0] = static_cast<float>(state[0] + 0.002 * rng.normal());
  }

 private:
  Options options_;
  inlier::Spec spec_{.observations = {inlier::Variable::between("level", 0, 1)},
                     .actions = {inlier::Variable::between("pump", 0, 1)}};
};
