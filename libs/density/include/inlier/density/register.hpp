#pragma once

#include "inlier/core/registry.hpp"

namespace inlier {

/// Adds the built-in densities.
void register_densities(Registry& registry);

}  // namespace inlier
