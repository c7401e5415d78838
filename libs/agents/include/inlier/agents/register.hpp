#pragma once

#include "inlier/core/registry.hpp"

namespace inlier {

/// Adds the built-in agents.
void register_agents(Registry& registry);

}  // namespace inlier
