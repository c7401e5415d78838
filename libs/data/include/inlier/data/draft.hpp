#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace inlier {

/// A starting config, as JSON with comments. Each column's role is guessed from its name, and
/// files with other columns than the first are joined. Its paths are absolute.
std::string draft_config(const std::vector<std::filesystem::path>& files);

}  // namespace inlier
