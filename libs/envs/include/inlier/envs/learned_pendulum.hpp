#pragma once

#include <memory>
#include <string>

#include "inlier/core/environment.hpp"
#include "inlier/core/keys.hpp"

namespace inlier {

struct LearnedPendulumOptions {
  std::string start = "anywhere";
  int steps = 200;
  void keys(Keys& key);
};

/// The pendulum's reward and starts around a model of its dynamics, as in the density-guided paper.
/// An episode's history is its first state repeated, which suits a window of 1, or a start at rest.
std::unique_ptr<Environment> make_learned_pendulum(std::shared_ptr<const Dynamics> model,
                                                   const LearnedPendulumOptions& options,
                                                   int lanes);

}  // namespace inlier
