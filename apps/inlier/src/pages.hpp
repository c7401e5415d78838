#pragma once

#include <filesystem>
#include <string_view>

namespace inlier::cli {

/// Replaces only an earlier page with the same title. Throws InputError for any other file.
void write_page(const std::filesystem::path& path, std::string_view html);

}  // namespace inlier::cli
