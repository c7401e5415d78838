#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace inlier {

/// A whole file. Throws InputError if it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Writes aside, syncs and renames, so that a kill or a full disk leaves the old file whole.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The same, and makes the folder; but unless told to `replace` it, it throws InputError for a file
/// that already holds something else.
void write_new_file(const std::filesystem::path& path, std::string_view bytes,
                    bool replace = false);

}  // namespace inlier
