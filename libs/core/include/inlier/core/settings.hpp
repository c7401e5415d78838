#pragma once

#include <string>

#include "inlier/core/json.hpp"

namespace inlier {

/// Sets one `key.path=JSON`. A value that is a bare word is taken as text, and a number in the path
/// is a place in a list, from 0.
void apply_setting(Json& config, const std::string& setting);

}  // namespace inlier
