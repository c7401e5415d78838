#pragma once

#include <cstdint>
#include <string>

#include "inlier/core/agent.hpp"

namespace inlier {

struct CollectOptions {
  std::int64_t episodes = 1;
  /// Optional: the row that meets this expression ends its episode, and is not kept.
  std::string stop_when;
};

/// Logs episodes of a one-lane environment, with their rewards. Without a policy, its
/// logging_controller() acts.
Dataset collect(Environment& environment, Policy* policy, const CollectOptions& options, Rng rng);

}  // namespace inlier
