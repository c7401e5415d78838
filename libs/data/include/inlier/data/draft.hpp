#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inlier/data/options.hpp"

namespace inlier {

/// A starting config that read_logs accepts, as JSON with comments. Each tag's role is guessed from
/// its name, and files with other tags than the first are joined. Its paths are absolute. It keeps
/// the `encoding`, `sheet`, `decimal`, `zone`, `tag` and `value` that are `given`.
std::string draft_config(const std::vector<std::filesystem::path>& files,
                         const DataOptions& given = {});

}  // namespace inlier
