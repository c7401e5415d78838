#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace inlier {

/// A whole file. Throws InputError if it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Writes aside, syncs and renames, so that a kill or a full disk leaves the old file whole.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace inlier
