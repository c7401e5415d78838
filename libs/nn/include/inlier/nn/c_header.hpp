#pragma once

#include <string>

#include "inlier/core/archive.hpp"

namespace inlier::nn {

/// A policy.safetensors as one C99 header with no dependency or allocation. Throws InputError for
/// a policy that is no network, or a region that is neither a lattice nor a mixture.
std::string c_header(const Archive& policy);

}  // namespace inlier::nn
