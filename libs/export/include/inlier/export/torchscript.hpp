#pragma once

#include <string>

#include "inlier/controller/controller.hpp"

namespace inlier::exports {

/// The bytes of a policy.pt.
std::string torchscript(const Controller& controller);

}  // namespace inlier::exports
