#pragma once

#include "inlier/core/registry.hpp"

namespace inlier {

/// Adds the built-in environments.
void register_environments(Registry& registry);

}  // namespace inlier
