#pragma once

#include "inlier/loops/linear_plant.hpp"

namespace inlier {

/// Loops to search from, for each action, as the linear models alone suggest them.
struct FirstGuess {
  /// Paired, with cautious PI settings and a static feed-forward from every disturbance.
  std::vector<PidLoop> loops;
  /// For each, about the steps that its plant takes to respond: the scale of its other times.
  std::vector<double> paces;
};

FirstGuess first_guess(const Spec& spec, std::span<const LinearPlant> plants,
                       const FrequencyResponses& responses, std::span<const PidLoop> today);

/// The worst of these loops.
double peak_sensitivity(std::span<const PidLoop> loops, const FrequencyResponses& responses);

}  // namespace inlier
