#include "source.hpp"

#include "inlier/data/logs.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;

// The formats that are refused by name, and how their files start.
constexpr std::array<std::pair<std::string_view, std::string_view>, 22> kOtherFormats = {{
    {"MATLAB 5.0 MAT", "a MATLAB file"},
    {"MATLAB 7.3 MAT", "a MATLAB file"},
    {"\xD0\xCF\x11\xE0", "an .xls workbook, or one with a password"},
    {"\x1F\x8B", "a gzip archive"},
    {"BZh9", "a bzip2 archive"},
    {"\xFD\x37zXZ", "an xz archive"},
    {"\x28\xB5\x2F\xFD", "a Zstandard archive"},
    {"7z\xBC\xAF", "a 7-Zip archive"},
    {"Rar!", "a RAR archive"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x80\x04\x95", "a Python pickle"},
    {"\x80\x05\x95", "a Python pickle"},
    {"SQLite format", "an SQLite database"},
    {"TDSm", "a LabVIEW TDMS file"},
    {"MDF     ", "an MDF measurement file"},
    {"CDF\x01", "a netCDF file"},
    {"CDF\x02", "a netCDF file"},
    {"FEA1", "a Feather file of version 1"},
    {"Obj\x01", "an Avro file"},
    {"#ROSBAG", "a ROS bag"},
    {"\x89MCAP", "an MCAP recording"},
    {"%PDF", "a PDF document"},
}};

std::string first_bytes(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(fs::file_size(path, error));
  if (error) throw InputError("{}: cannot read it: {}.", path.string(), error.message());
  require_within(path.string(), size, "bytes", kMostFileBytes);
  std::string bytes(std::min<std::int64_t>(size, 16), '\0');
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
  const std::string remedy =
      known.empty() ? R"(The file has no header: give numbers, as "column": 1.)"
      : std::ranges::all_of(header, is_utf8)
          ? suggest(wanted, known)
          : R"(Its header is not UTF-8: name the encoding in data.encoding, as "windows-1252".)";
  throw MissingColumn(key, fmt::format("{}: no column '{}'{}. {}", file, shown(wanted),
                                       key == wanted ? "" : " for " + key, remedy));
}

std::string Source::describe(int column) const {
  return header[column].empty() ? fmt::format("column {}", column + 1)
                                : fmt::format("column '{}'", shown(header[column]));
}

Source open_source(const fs::path& path, const DataOptions& options) {
  std::error_code unreadable;
  if (fs::is_directory(path, unreadable)) {
    std::optional<Source> minari = open_minari(path, options);
    return minari ? std::move(*minari) : open_arrow(path, options);
  }
  const std::string start = first_bytes(path);
  for (const char* magic : {"PAR1\x15", "ARROW1", "\xFF\xFF\xFF\xFF"}) {
    if (start.starts_with(magic)) return open_arrow(path, options);
  }
  if (start.starts_with("\x89HDF")) return open_hdf5(path, options);
  if (start.starts_with("PK\x03\x04")) return open_workbook(path, options);
  for (const auto& [magic, format] : kOtherFormats) {
    if (!start.starts_with(magic)) continue;
    throw InputError("{}: this is {}. Unpack or save it as CSV or Parquet.", path.string(), format);
  }
  return open_csv(path, options);
}

}  // namespace inlier::data
