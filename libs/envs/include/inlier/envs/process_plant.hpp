#pragma once

#include <utility>

#include "inlier/core/keys.hpp"
#include "inlier/envs/plant.hpp"

namespace inlier {

/// The equations and instruments of an industrial process.
struct Process {
  /// What acts on the process during one step.
  struct Inputs {
    std::span<const double> actions;
    std::span<const double> upsets;
    double ambient = 0;  ///< Kelvin added to the surroundings.
    double gain = 1;     ///< Multiplies the actuators' effect.
  };
  struct Sensor {
    double deviation = 0;
    double resolution = 0;  ///< 0 for a reading that is not rounded.
  };
  /// An unmeasured disturbance that wanders about 0.
  struct Upset {
    double deviation = 0;
    double memory = 0;  ///< The share of it that is left after a step.
  };

  Spec spec;
  /// A state from which the process settles. The observed quantities come first.
  std::vector<double> cold;
  /// For each action, the range of the value under which it rests before an episode.
  std::vector<std::pair<double, double>> resting;
  int delay = 0;  ///< Steps before an action arrives.
  std::vector<Sensor> sensors;
  std::vector<Upset> upsets;
  std::vector<Loop> loops;
  void (*advance)(std::span<double> state, const Inputs& inputs) = nullptr;
  double (*reward)(std::span<const double> state) = nullptr;
};

/// Two heaters that warm each other, each seen through a slow and coarse sensor.
Process two_heaters();
/// A cooled tank whose yield rises with its temperature, until the reaction runs away.
Process reactor();
/// Four coupled tanks of warm water, fed through long pipes by two pumps and a heater.
Process four_tanks();

/// A process with its noise and its delay, logged under detuned PI loops. The reward is that of the
/// true state before the step, not of the readings.
class ProcessPlant final : public Plant {
 public:
  struct Options {
    int steps = 200;
    double noise = 1;
    double ambient = 0;
    double gain = 1;
    std::vector<double> rest;
    double excitation = 1;
    std::vector<double> low;
    std::vector<double> high;
    void keys(Keys& key);
  };

  /// Throws InputError for a list that does not hold one value for each action.
  ProcessPlant(Process process, Options options);

  [[nodiscard]] const Spec& spec() const override { return process_.spec; }
  [[nodiscard]] int episode_length() const override { return options_.steps; }
  [[nodiscard]] std::vector<double> start(std::int64_t episode, Rng& rng) const override;
  double step(std::span<double> state, std::span<const float> action, Rng& rng) const override;
  void observe(std::span<const double> state, Rng& rng, std::span<float> out) const override;
  [[nodiscard]] std::unique_ptr<LoggingController> controller() const override;

 private:
  Process process_;
  Options options_;
};

}  // namespace inlier
