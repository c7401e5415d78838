#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace inlier::data {

/// The paths that `pattern` names under `folder`, sorted. `**` stands for any depth of folders.
std::vector<std::filesystem::path> matches(const std::filesystem::path& folder,
                                           const std::string& pattern);

/// The same for each of `patterns`, with each file once. Throws InputError if one names none.
std::vector<std::filesystem::path> find_files(const std::vector<std::string>& patterns,
                                              const std::filesystem::path& folder,
                                              const std::string& key);

/// What two paths to one file have in common.
std::filesystem::path real_path(const std::filesystem::path& path);

/// Whether the last part of `pattern` matches the last part of `path`.
bool same_name(const std::string& pattern, const std::filesystem::path& path);

/// The Parquet files under `folder`, with part-2 before part-10. Throws InputError if it has none.
std::vector<std::filesystem::path> parquet_parts(const std::filesystem::path& folder);

}  // namespace inlier::data
