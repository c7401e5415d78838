#pragma once

#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/train/replay.hpp"

namespace inlier {

/// The part of a critic's error that the disturbances alone explain.
///
/// A world model replays the logged disturbances, so each logged step is met many times, in
/// different states. What weather and prices add to the value there is the same whatever the policy
/// does, and far larger than what it can change. Taking it off the reward alters no choice, and
/// leaves the critic only the part that matters. That fails where episodes can terminate, so it
/// then stays at zero, as it does on-line.
class ExogenousBaseline {
 public:
  /// `steps` is how many transitions the critic will learn from.
  ExogenousBaseline(const Problem& problem, double steps);

  /// The baseline of each transition, whose features start with an encoded state.
  [[nodiscard]] Vector of(Transitions& batch);
  /// `errors` are what the targets of that batch, less its baseline, exceeded the critic by.
  void learn(const Vector& errors);

  void checkpoint(Checkpoint& keep) { keep("values", values_); }

 private:
  int first_;  // The features of the disturbances.
  int count_;
  std::vector<float> values_;  // By a hash of a step's disturbances. Empty where it has no use.
  std::vector<std::size_t> places_;
};

}  // namespace inlier
