#pragma once

#include <functional>
#include <map>
#include <string>

#include "inlier/core/keys.hpp"
#include "inlier/envs/plant.hpp"

namespace inlier {

/// The equations, the surroundings and the logging controller of a plant with on/off actuators.
struct Equipment {
  Spec spec;
  int steps = 0;  ///< In an episode, by default.
  /// The first state. The observed quantities come first.
  std::function<std::vector<double>(Rng&)> start;
  /// [count, d]: the disturbances of an episode. No action moves them, so all are drawn at once.
  std::function<Matrix(int count, Rng&)> surroundings;
  /// Advances `state` by step number `step` of its episode, and returns the reward.
  std::function<double(std::span<double> state, std::span<const double> disturbances,
                       std::span<const float> action, int step)>
      advance;
  std::vector<double> noise;  ///< Each sensor's deviation.
  std::function<std::unique_ptr<LoggingController>()> controller;
};

/// Two on/off pumps that empty a well, logged under float switches that operators move.
Equipment wet_well();
/// A house with a buffer tank and a heat pump that is off or at 30 to 100%, logged under a heating
/// curve. The tariff's dear hours stay where they are, or move from day to day.
Equipment heat_pump(bool moving_tariff);
/// Two on/off blowers and a valve that aerate waste water, whose ammonia is seldom measured.
Equipment aeration_basin();

/// Noise with this deviation, of which the share `memory` is left after a step.
Vector slow_noise(int count, double deviation, double memory, Rng& rng);

class EquipmentPlant final : public Plant {
 public:
  struct Options {
    std::optional<int> steps;
    std::map<std::string, int> ahead;
    void keys(Keys& key);
  };

  /// Throws InputError where `ahead` names no disturbance.
  EquipmentPlant(Equipment equipment, const Options& options);

  [[nodiscard]] const Spec& spec() const override { return equipment_.spec; }
  [[nodiscard]] int episode_length() const override { return equipment_.steps; }
  [[nodiscard]] std::vector<double> start(std::int64_t episode, Rng& rng) const override;
  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override;
  void observe(std::span<const double> state, Rng& rng, std::span<float> out) const override;
  [[nodiscard]] std::unique_ptr<LoggingController> controller() const override {
    return equipment_.controller();
  }

 private:
  [[nodiscard]] std::span<const double> disturbances(std::span<const double> state,
                                                     int ahead) const;

  Equipment equipment_;
  int rows_;  // Of an episode's disturbances.
};

}  // namespace inlier
