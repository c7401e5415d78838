#pragma once

#include <string>

#include "inlier/controller/controller.hpp"

namespace inlier::exports {

/// One header for C99 and C++11, with no dependency or allocation. `name` starts every symbol, and
/// in capitals every macro. Throws InputError if it cannot.
std::string c_header(const Controller& controller, const std::string& name = "inlier");

}  // namespace inlier::exports
