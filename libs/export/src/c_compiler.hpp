#pragma once

#include <map>
#include <string>

namespace inlier::exports {

/// The bytes of a shared library, compiled from the file `main` among `sources`, which are by name.
/// Throws InputError if the system has no C compiler that works.
std::string shared_library(const std::map<std::string, std::string>& sources,
                           const std::string& main);

}  // namespace inlier::exports
