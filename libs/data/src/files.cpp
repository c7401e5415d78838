#include "files.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "inlier/core/error.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> globbed(const fs::path& folder, const std::string& pattern) {
  std::string literal_folder;
  for (const char c : folder.string()) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) literal_folder += '\\';
    literal_folder += c;
  }
  glob_t found{};
  ::glob((fs::path(literal_folder) / pattern).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

// Hidden folders and links to folders are not entered.
void add_at_any_depth(const fs::path& folder, const std::string& pattern,
                      std::set<fs::path>& found) {
  for (const fs::path& path : matches(folder, pattern)) found.insert(path);
  for (const fs::path& path : globbed(folder, "*")) {
    std::error_code unreadable;
    if (fs::is_directory(fs::symlink_status(path, unreadable))) {
      add_at_any_depth(path, pattern, found);
    }
  }
}

}  // namespace

std::vector<fs::path> matches(const fs::path& folder, const std::string& pattern) {
  std::error_code unreadable;
  if (fs::exists(folder / pattern, unreadable)) return {folder / pattern};
  const auto stars = ("/" + pattern).find("/**/");
  if (stars == std::string::npos) {
    std::vector<fs::path> paths = globbed(folder, pattern);
    std::ranges::sort(paths);
    return paths;
  }
  std::string rest = pattern.substr(stars);
  while (rest.starts_with("**/")) rest.erase(0, 3);
  std::set<fs::path> found;
  for (const fs::path& top :
       stars == 0 ? std::vector{folder} : matches(folder, pattern.substr(0, stars))) {
    add_at_any_depth(top, rest, found);
  }
  return {found.begin(), found.end()};
}

std::vector<fs::path> find_files(const std::vector<std::string>& patterns, const fs::path& folder,
                                 const std::string& key) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const std::string& pattern : patterns) {
    const std::vector<fs::path> paths = matches(folder, pattern);
    if (paths.empty()) {
      throw InputError("{}: no file matches '{}'. Paths start from the config's folder.", key,
                       (folder / pattern).string());
    }
    for (const fs::path& path : paths) {
      if (seen.insert(real_path(path)).second) files.push_back(path);
    }
  }
  return files;
}

fs::path real_path(const fs::path& path) {
  std::error_code unresolved;
  const fs::path real = fs::canonical(path, unresolved);
  return unresolved ? path : real;
}

bool same_name(const std::string& pattern, const fs::path& path) {
  const fs::path name = fs::path(pattern).filename();
  return name == path.filename() || ::fnmatch(name.c_str(), path.filename().c_str(), 0) == 0;
}

std::vector<fs::path> parquet_parts(const fs::path& folder) {
  std::vector<fs::path> parts = matches(folder, "**/*.parquet");
  if (parts.empty()) {
    throw InputError(
        "{0}: this folder is no Minari or Parquet data set. For the logs in it, write '{1}'.",
        folder.string(), (folder / "*.csv").string());
  }
  std::ranges::sort(parts, [](const fs::path& a, const fs::path& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return parts;
}

}  // namespace inlier::data
