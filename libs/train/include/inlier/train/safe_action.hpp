#pragma once

#include <functional>
#include <map>
#include <memory>

#include "inlier/core/agent.hpp"

namespace inlier {

/// Where a safe action is tried.
struct BlindTrial {
  std::function<std::unique_ptr<Environment>(int lanes)> environment;
  int lanes = 1;
  double worst_reward = 0;  ///< What each step after a termination counts as.
  int threads = 1;  ///< With more, environments that it makes must share nothing that changes.
};

/// The constant action, by each action's place, that earns the most reward less penalty when it is
/// held with no readings at all. Those in `named` stay as they are.
std::map<int, double> choose_safe_action(const Spec& spec, const std::map<int, double>& named,
                                         const BlindTrial& trial, Rng rng);

}  // namespace inlier
