#include <algorithm>
#include <cmath>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>
#include <map>

#include "episodes.hpp"
#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

// A column: one element of each row of the array at `path`.
struct Leaf {
  std::string path;
  std::int64_t element;
};

struct Array {
  std::int64_t rows = 0;
  std::int64_t width = 1;
  std::vector<double> values;

  [[nodiscard]] std::span<const double> row(std::int64_t index) const {
    return std::span(values).subspan(index * width, width);
  }
  // As many of the rows [begin, end) as there are.
  [[nodiscard]] std::vector<double> column(std::int64_t element, std::int64_t begin,
                                           std::int64_t end) const {
    std::vector<double> result;
    for (auto at = begin; at < std::min(end, rows) && element < width; ++at) {
      result.push_back(row(at)[element]);
    }
    return result;
  }
  [[nodiscard]] bool is_set(std::int64_t index) const {
    return index >= 0 && index < rows && width > 0 && row(index)[0] != 0;
  }
};

Array shape_of(const HighFive::DataSet& set, const std::string& file) {
  const std::vector<std::size_t> sizes = set.getDimensions();
  Array array;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto size = static_cast<std::int64_t>(std::min<std::size_t>(sizes[axis], 1ULL << 40));
    if (axis == 0) array.rows = size;
    if (axis > 0) require_within(file, array.width *= size, "columns", kMostColumns);
  }
  return array;
}

// The arrays of one group, each read once, as float64. An absent one has no rows.
class Arrays {
 public:
  Arrays(HighFive::Group group, const std::string& file) : group_(std::move(group)), file_(file) {}

  const Array& operator[](const std::string& path) {
    const auto [place, is_new] = arrays_.try_emplace(path);
    if (is_new && group_.exist(path)) {
      const HighFive::DataSet set = group_.getDataSet(path);
      Array& array = place->second = shape_of(set, file_);
      if (array.rows * array.width > kSmall) require_room(file_, array.rows, array.width);
      array.values.resize(array.rows * array.width);
      if (!array.values.empty()) set.read_raw(array.values.data());
    }
    return place->second;
  }

 private:
  static constexpr std::int64_t kSmall = 1 << 20;

  HighFive::Group group_;
  const std::string& file_;
  std::map<std::string, Array> arrays_;
};

struct Listing {
  std::vector<std::string> names;
  std::vector<Leaf> leaves;
};

// Dict and Tuple spaces are groups; their names match those of the same data set in Arrow.
void list_leaves(const HighFive::Group& group, const std::string& path, const std::string& file,
                 Listing& listing) {
  constexpr std::int64_t kMostLevels = 32;
  require_within(file, std::ranges::count(path, '/'), "levels of nested spaces", kMostLevels);
  if (!group.exist(path)) throw InputError("{}: no '{}', so neither Minari nor D4RL.", file, path);
  if (group.getObjectType(path) == HighFive::ObjectType::Group) {
    for (const std::string& member : group.getGroup(path).listObjectNames()) {
      list_leaves(group, fmt::format("{}/{}", path, member), file, listing);
    }
    return;
  }
  const HighFive::DataSet set = group.getDataSet(path);
  using enum HighFive::DataTypeClass;
  const HighFive::DataTypeClass type = set.getDataType().getClass();
  if (type != Float && type != Integer && type != Enum) return;
  const std::string name = replaced(replaced(path, "/_index_", "/"), "/", "_");
  const bool scalar = set.getDimensions().size() < 2 || path == "rewards";
  const std::int64_t width = shape_of(set, file).width;
  require_within(file, std::ssize(listing.names) + width, "columns", kMostColumns);
  for (std::int64_t element = 0; element < width; ++element) {
    listing.names.push_back(scalar ? name : fmt::format("{}_{}", name, element));
    listing.leaves.push_back({path, element});
  }
}

// T steps have T + 1 observations. The first leaf is an observation.
void read_minari(const HighFive::File& file, const Source& source, const std::vector<Leaf>& leaves,
                 std::span<const Request> requests, Cells& cells) {
  for (const std::string& name : numbered(file.listObjectNames(), "episode_")) {
    Arrays arrays(file.getGroup(name), source.file);
    const std::int64_t steps = arrays["rewards"].rows;
    const std::int64_t rows = std::min(steps + 1, arrays[leaves.front().path].rows);
    if (rows <= steps) {
      cells.notes.push_back(fmt::format("{}: {} has {} for {}, so its end is left out.",
                                        source.file, name, counted(rows, "observation"),
                                        counted(steps, "step")));
    }
    const bool terminated = rows > steps && arrays["terminations"].is_set(steps - 1);
    append_episode(cells, source, requests, rows, terminated, [&](int column) {
      return arrays[leaves[column].path].column(leaves[column].element, 0, rows);
    });
  }
}

// Whether the state jumps into the flagged rows and not out of them, so that they are first rows.
bool flagged_late(const Array& states, const Array& flags) {
  const auto move_into = [&](std::int64_t row) {
    double squares = 0;
    for (std::int64_t i = 0; i < states.width; ++i) {
      squares += std::pow(states.row(row)[i] - states.row(row - 1)[i], 2);
    }
    return std::sqrt(squares);
  };
  double into = 0;
  double out_of = 0;
  for (std::int64_t row = 1; row + 1 < states.rows; ++row) {
    if (!flags.is_set(row)) continue;
    into += move_into(row);
    out_of += move_into(row + 1);
  }
  return into > 2 * out_of;
}

// Episodes lie end to end, and a flag marks the last row of each.
void read_d4rl(const HighFive::File& file, const Source& source, const std::vector<Leaf>& leaves,
               std::span<const Request> requests, std::optional<int> step_limit, Cells& cells) {
  Arrays arrays(file.getGroup("/"), source.file);
  const Array& states = arrays["observations"];
  const Array& next = arrays["next_observations"];
  const Array& terminals = arrays["terminals"];
  const Array& timeouts = arrays["timeouts"];
  for (const char* name : {"actions", "rewards", "terminals", "timeouts", "next_observations"}) {
    if (file.exist(name) && arrays[name].rows != states.rows) {
      throw InputError("{}: '{}' has {} rows, but 'observations' has {}. Export it again.",
                       source.file, name, arrays[name].rows, states.rows);
    }
  }
  if (timeouts.rows == 0 && next.rows == 0 && !step_limit) {
    throw NoStepLimit(
        "{}: it has no 'timeouts', so nothing shows where episodes ran out of time. Give the "
        "environment's step limit as data.episode_steps.",
        source.file);
  }
  const int lateness = next.rows == 0 && flagged_late(states, timeouts) ? 1 : 0;
  if (lateness > 0) {
    cells.notes.push_back(fmt::format(
        "{}: the state jumps into the rows that 'timeouts' flags, so they are resets, flagged a "
        "row late. Each episode was cut before its jump.",
        source.file));
  }
  for (std::int64_t begin = 0, end = 1; end <= states.rows; ++end) {
    const std::int64_t last = end - 1;
    // Some files store the next episode's first state as the successor of an episode's last.
    const bool has_own_successor =
        next.rows > 0 &&
        (end == states.rows || !std::ranges::equal(next.row(last), states.row(end)));
    if (!has_own_successor && !terminals.is_set(last) && !timeouts.is_set(last + lateness) &&
        end - begin != step_limit && end < states.rows) {
      continue;
    }
    // Nothing follows a terminal step, so its own state can stand in for its unknown successor.
    const bool terminated = terminals.is_set(last);
    const std::int64_t rows = end - begin + (has_own_successor || terminated ? 1 : 0);
    append_episode(cells, source, requests, rows, terminated, [&](int column) {
      const auto& [path, element] = leaves[column];
      std::vector<double> values = arrays[path].column(element, begin, end);
      if (has_own_successor && path == "observations" && element < next.width) {
        values.push_back(next.row(last)[element]);
      } else if (terminated && path == "observations") {
        values.push_back(values.back());
      }
      return values;
    });
    begin = end;
  }
}

// Runs `use` on the open file, with HDF5's faults as InputErrors.
template <class Use>
void with_file(const std::string& name, Use use) {
  const HighFive::SilenceHDF5 silence;
  try {
    use(HighFive::File(name, HighFive::File::ReadOnly));
  } catch (const HighFive::Exception& error) {
    throw InputError("{}: cannot read it: {:.200}. Export it again.", name, error.what());
  }
}

}  // namespace

Source open_hdf5(const std::filesystem::path& path, const DataOptions& options) {
  Listing listing;
  bool minari = false;
  with_file(path.string(), [&](const HighFive::File& file) {
    const std::vector<std::string> episodes = numbered(file.listObjectNames(), "episode_");
    require_within(path.string(), std::ssize(episodes), "episodes", kMostEpisodes);
    minari = !episodes.empty();
    for (const char* name : {"observations", "actions", "rewards"}) {
      list_leaves(file.getGroup(minari ? episodes.front() : "/"), name, path.string(), listing);
      if (listing.leaves.empty()) {
        throw InputError("{}: its observations are not numbers.", path.string());
      }
    }
  });
  Source source = episodic_source(path.string(), listing.names);
  source.read = [source, leaves = listing.leaves, minari,
                 step_limit = options.episode_steps](std::span<const Request> requests) {
    Cells cells{.columns = std::vector<Column>(requests.size())};
    with_file(source.file, [&](const HighFive::File& file) {
      if (minari) {
        read_minari(file, source, leaves, requests, cells);
      } else {
        read_d4rl(file, source, leaves, requests, step_limit, cells);
      }
    });
    return cells;
  };
  return source;
}

}  // namespace inlier::data
