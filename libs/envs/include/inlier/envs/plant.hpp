#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "inlier/core/environment.hpp"
#include "inlier/envs/logging_controller.hpp"

namespace inlier {

/// A simulated plant, one lane at a time. Its state is float64, and may be hidden.
class Plant {
 public:
  virtual ~Plant() = default;
  [[nodiscard]] virtual const Spec& spec() const = 0;
  /// Steps until an episode is truncated.
  [[nodiscard]] virtual int episode_length() const = 0;
  /// The first state of an episode. Episodes count from 0, across lanes.
  [[nodiscard]] virtual std::vector<double> start(std::int64_t episode, Rng& rng) const = 0;
  /// Advances `state` by one step, and returns the reward.
  virtual double step(std::span<double> state, std::span<const float> action, Rng& rng) const = 0;
  /// out: [n + d], with angles wrapped.
  virtual void observe(std::span<const double> state, Rng& rng, std::span<float> out) const = 0;
  /// What runs one logged episode.
  [[nodiscard]] virtual std::unique_ptr<LoggingController> controller() const {
    return random_controller(spec());
  }
};

/// Runs `lanes` copies of a plant.
std::unique_ptr<Environment> simulate(std::shared_ptr<const Plant> plant, int lanes);

/// A simulated plant's own controller, for one episode. Any other environment gets random actions.
std::unique_ptr<LoggingController> logging_controller(const Environment& environment);

}  // namespace inlier
