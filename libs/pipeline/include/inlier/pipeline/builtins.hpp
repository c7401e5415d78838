#pragma once

#include "inlier/core/registry.hpp"

namespace inlier {

/// Every built-in agent, environment, density and world model. Add your own to it.
Registry builtins();

}  // namespace inlier
