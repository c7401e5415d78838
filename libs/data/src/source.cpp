#include "source.hpp"

#include "inlier/data/logs.hpp"

#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> matches(const fs::path& folder, const std::string& pattern) {
  std::error_code unreadable;
  if (fs::exists(folder / pattern, unreadable)) return {folder / pattern};
  std::string literal_folder;
  for (const char c : folder.string()) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) literal_folder += '\\';
    literal_folder += c;
  }
  glob_t found{};
  ::glob((fs::path(literal_folder) / pattern).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

std::string first_bytes(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(fs::file_size(path, error));
  if (error) throw InputError("{}: cannot read it: {}.", path.string(), error.message());
  require_within(path.string(), size, "bytes", kMostFileBytes);
  std::string bytes(std::min<std::int64_t>(size, 8), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("{}: cannot read it: {}.", path.string(),
                     std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace

std::optional<int> Source::find(const ColumnName& name) const {
  if (const int* number = std::get_if<int>(&name)) {
    return *number <= std::ssize(header) ? std::optional(*number - 1) : std::nullopt;
  }
  const auto& wanted = std::get<std::string>(name);
  const std::string loose = folded(wanted);
  // An exact match comes first, so that `t` and `T` can be different columns.
  for (const bool exact : {true, false}) {
    std::optional<int> found;
    for (int column = 0; column < std::ssize(header); ++column) {
      if (exact ? header[column] != trim(wanted) : folded(header[column]) != loose) continue;
      if (found) {
        throw InputError(
            R"({}: columns {} and {} are both called '{}'. Choose one, as "column": {}.)", file,
            *found + 1, column + 1, shown(wanted), *found + 1);
      }
      found = column;
    }
    if (found) return found;
  }
  return std::nullopt;
}

int Source::require(const ColumnName& name, const std::string& key) const {
  if (const std::optional<int> column = find(name)) return *column;
  if (const int* number = std::get_if<int>(&name)) {
    throw InputError("{}: no column {} for {}; the file has {}.", file, *number, key,
                     header.size());
  }
  const auto& wanted = std::get<std::string>(name);
  std::vector<std::string> known;
  for (const std::string& title : header) {
    if (!title.empty()) known.push_back(shown(title));
  }
  throw MissingColumn(
      key, fmt::format("{}: no column '{}'{}. {}", file, shown(wanted),
                       key == wanted ? "" : " for " + key,
                       known.empty() ? R"(The file has no header: give numbers, as "column": 1.)"
                                     : suggest(wanted, known)));
}

std::string Source::describe(int column) const {
  return header[column].empty() ? fmt::format("column {}", column + 1)
                                : fmt::format("column '{}'", shown(header[column]));
}

Source open_source(const fs::path& path, const DataOptions& options) {
  std::error_code unreadable;
  if (fs::is_directory(path, unreadable)) return open_minari(path, options);
  const std::string start = first_bytes(path);
  if (start.starts_with("PAR1\x15") || start.starts_with("ARROW1"))
    return open_arrow(path, options);
  if (start.starts_with("\x89HDF")) return open_hdf5(path, options);
  if (start.starts_with("PK\x03\x04") || start.starts_with("\x1f\x8b")) {
    throw InputError("{}: this is a workbook or an archive. Save or unpack it as CSV.",
                     path.string());
  }
  return open_csv(path, options);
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
      std::error_code unresolved;
      const fs::path real = fs::canonical(path, unresolved);
      if (seen.insert(unresolved ? path : real).second) files.push_back(path);
    }
  }
  return files;
}

}  // namespace inlier::data
