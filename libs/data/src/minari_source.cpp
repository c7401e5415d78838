#include <algorithm>

#include "episodes.hpp"
#include "inlier/core/error.hpp"
#include "limits.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> episode_files(const fs::path& folder) {
  std::error_code unreadable;
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    names.push_back(entry.path().filename().string());
  }
  std::vector<fs::path> files;
  for (const std::string& name : numbered(std::move(names), "")) {
    for (const char* part : {"part-0.arrow", "part-0.parquet"}) {
      if (fs::exists(folder / name / part, unreadable)) files.push_back(folder / name / part);
    }
  }
  return files;
}

// Each column has a row for every observation; in the others, the last is padding.
void read_episode(const Source& part, const Source& source, std::span<const Request> requests,
                  const std::vector<std::string>& header, Cells& cells) {
  if (part.header != header) {
    throw InputError("{}: its columns differ from the first episode's. Remove it.", part.file);
  }
  std::vector<Request> own = {{part.require("terminations", "Minari"), Kind::flag}};
  std::vector<std::size_t> places(source.header.size());
  for (const Request& request : requests) {
    const auto found = std::ranges::find(header, source.header[request.column]);
    if (found == header.end()) continue;
    places[request.column] = own.size();
    own.push_back({static_cast<int>(found - header.begin()), Kind::number});
  }
  const Cells read = part.read(own);
  const std::int64_t rows = std::ssize(read.flaws);
  const bool terminated = rows > 1 && read.columns[0].values[rows - 2] != 0;
  append_episode(cells, source, requests, rows, terminated, [&](int column) {
    const Bulk<double>& stored = read.columns[places[column]].values;
    std::vector<double> values(stored.begin(), stored.end());
    if (!source.header[column].starts_with("observations")) values.pop_back();
    return values;
  });
}

}  // namespace

std::optional<Source> open_minari(const fs::path& path, const DataOptions& options) {
  std::error_code unreadable;
  const fs::path folder = fs::is_directory(path / "data", unreadable) ? path / "data" : path;
  if (fs::exists(folder / "main_data.hdf5", unreadable)) {
    return open_hdf5(folder / "main_data.hdf5", options);
  }
  const std::vector<fs::path> files = episode_files(folder);
  if (files.empty()) return std::nullopt;
  require_within(path.string(), std::ssize(files), "episodes", kMostEpisodes);
  const std::vector<std::string> header = open_arrow(files.front(), options).header;
  std::vector<std::string> names = header;
  std::erase_if(names, [](std::string_view name) {
    return !name.starts_with("observations") && !name.starts_with("actions") && name != "rewards";
  });
  Source source = episodic_source(path.string(), names);
  source.read = [source, files, header](std::span<const Request> requests) {
    Cells cells{.columns = std::vector<Column>(requests.size())};
    for (const fs::path& file : files) {
      read_episode(open_arrow(file, {}), source, requests, header, cells);
    }
    return cells;
  };
  return source;
}

}  // namespace inlier::data
