// The action space that a Minari data set declares in its metadata.json.
#include <nlohmann/json.hpp>
#include <numeric>

#include "inlier/core/files.hpp"
#include "inlier/core/json.hpp"
#include "source.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;
using Levels = std::vector<double>;

// A number, or the numbers of nested lists, in order.
std::vector<double> flattened(const Json& json) {
  std::vector<double> numbers;
  for (std::vector pending = {&json}; !pending.empty();) {
    const Json* item = pending.back();
    pending.pop_back();
    if (!item->is_array()) {
      numbers.push_back(item->get<double>());
      continue;
    }
    for (auto inner = item->rbegin(); inner != item->rend(); ++inner) pending.push_back(&*inner);
  }
  return numbers;
}

Levels counted_from(double start, double count) {
  if (!(count >= 1 && count <= kMostLevels)) return {};
  Levels levels(static_cast<std::size_t>(count));
  std::iota(levels.begin(), levels.end(), start);
  return levels;
}

// The levels of each number in a space that is not nested; none for any other space.
std::vector<Levels> levels_in(const Json& space, std::size_t columns) {
  const std::string type = space.at("type");
  if (type == "MultiBinary") return {columns, {0, 1}};
  if (type != "Discrete" && type != "MultiDiscrete") return {};
  const std::vector<double> counts = flattened(space.at(type == "Discrete" ? "n" : "nvec"));
  std::vector<double> starts = flattened(space.value("start", Json(0)));
  starts.resize(counts.size());
  std::vector<Levels> levels(counts.size());
  std::ranges::transform(starts, counts, levels.begin(), counted_from);
  return levels;
}

}  // namespace

void read_minari_spaces(const fs::path& path, Source& source) {
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(source.header); ++column) {
    if (source.header[column].starts_with("actions")) columns.push_back(column);
  }
  for (const fs::path& folder : {path / "data", path, path.parent_path()}) {
    const fs::path file = folder / "metadata.json";
    if (std::error_code error; fs::file_size(file, error) > kMostJsonBytes || error) continue;
    try {
      const Json metadata = parse_json(read_file(file), file.string());
      if (!metadata.contains("action_space")) return;
      const std::string space = metadata["action_space"];
      if (space.find("Infinity") != std::string::npos) return;  // A Box's bound, and no JSON.
      const std::vector<Levels> levels = levels_in(parse_json(space, ""), columns.size());
      for (std::size_t i = 0; levels.size() == columns.size() && i < levels.size(); ++i)
        source.levels[columns[i]] = levels[i];
    } catch (const std::exception&) {
      source.read = [read = source.read, name = file.string()](std::span<const Request> requests) {
        Cells cells = read(requests);
        cells.notes.push_back(
            name +
            ": its action space cannot be read, so the logged values decide which "
            "actions are discrete. Give any others their \"levels\".");
        return cells;
      };
    }
    return;
  }
}

}  // namespace inlier::data
