#pragma once

#include "inlier/core/agent.hpp"

namespace inlier::nn {

/// Sets LibTorch's thread count. Throws InputError if the device cannot be used.
void prepare(const Hardware& hardware);

}  // namespace inlier::nn
