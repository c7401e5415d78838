#pragma once

#include "inlier/core/registry.hpp"

namespace inlier {

/// Adds the built-in world models.
void register_world_models(Registry& registry);

}  // namespace inlier
