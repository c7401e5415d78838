#include "inlier/data/logs.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "actuators.hpp"
#include "assemble.hpp"
#include "clocks.hpp"
#include "gather.hpp"
#include "screen.hpp"
#include "trends.hpp"
#include "where.hpp"
#include "zones.hpp"

namespace inlier {
namespace {

using data::Fault;
using data::Use;

std::vector<data::Wanted> wanted_by(const DataOptions& options,
                                    const std::optional<std::string>& reward) {
  std::vector<data::Wanted> wanted;
  wanted.reserve(options.variables().size() + 1);
  for (const VariableOptions& one : options.observations) wanted.push_back({one, Use::observation});
  for (const VariableOptions& one : options.disturbances) {
    if (!one.clock) wanted.push_back({one, Use::disturbance});
  }
  for (const VariableOptions& one : options.actions) wanted.push_back({one, Use::action});
  if (reward) wanted.push_back({{.name = "reward", .column = *reward}, Use::reward});
  return wanted;
}

void note_many_cuts(std::int64_t rows, Logs& logs) {
  std::int64_t cuts = 0;
  for (const auto& [reason, count] : logs.cuts) cuts += count;
  if (cuts < 10 || 20 * cuts <= rows) return;
  const bool unsorted = logs.cuts.contains("step_back") && 4 * logs.cuts.at("step_back") > cuts;
  logs.notes.push_back(
      fmt::format("{} steps are far from the usual {:g} s, and each ends an episode. {}", cuts,
                  logs.data.interval,
                  unsorted ? "Many go back in time: sort the rows by time."
                           : "Log longer unbroken runs, or set a longer data.interval."));
}

// A time column that was found by its name alone, and proves unusable, is done without.
data::Grid read_grid(data::Reading& reading, const std::filesystem::path& folder) {
  if (reading.options.zone) data::require_zone(*reading.options.zone);
  data::LogFiles files(reading, folder);
  const auto read = [&] {
    std::vector<data::Table> tables = files.read(reading);
    data::screen_samples(tables, reading);
    data::keep_stored_actions(tables, reading);
    return data::on_grid(std::move(tables), reading);
  };
  try {
    return read();
  } catch (const data::UnusableTime& fault) {
    if (!files.time_is_optional()) throw;
    files.ignore_time();
    reading.logs = {
        .notes = {fmt::format("Rows were taken as evenly spaced, with no check for gaps. {}",
                              fault.what())}};
    return read();
  }
}

void clean(data::Grid& grid, const std::optional<data::Where>& where, data::Reading& reading) {
  const int columns = static_cast<int>(grid.columns.size());
  for (int column = 0; column < columns; ++column) {
    reading.name_faults(column, std::array{&grid.columns[column]}, {Fault::absent});
    data::shift_column(grid, column, reading.wanted[column].options.shift);
  }
  if (where) where->apply(grid, reading);
  if (reading.purpose == Purpose::learning) data::screen_grid(grid, reading);
  for (int column = 0; column < columns; ++column) {
    reading.name_faults(column, std::array{&grid.columns[column]},
                        {Fault::stuck, Fault::lone, Fault::dropout, Fault::spike, Fault::frozen});
  }
}

void require_complete(const DataOptions& options) {
  const std::vector<VariableOptions> variables = options.variables();
  const auto has_file = [](const VariableOptions& variable) { return variable.file.has_value(); };
  const char* absent = options.files.empty() && std::ranges::none_of(variables, has_file) ? "files"
                       : options.observations.empty() ? "observations"
                       : options.actions.empty()      ? "actions"
                                                      : nullptr;
  if (absent != nullptr) {
    throw InputError("data.{}: name at least one. `inlier init LOG` drafts a config.", absent);
  }
}

void tidy_notes(Logs& logs) {
  constexpr std::size_t kMostNotes = 200;
  std::set<std::string> seen;
  std::erase_if(logs.notes, [&](const std::string& note) { return !seen.insert(note).second; });
  if (const std::size_t count = logs.notes.size(); count > kMostNotes) {
    // The last notes are on the logs as a whole; the first, on single files.
    logs.notes.erase(logs.notes.begin() + kMostNotes / 2, logs.notes.end() - kMostNotes / 2);
    logs.notes.push_back(fmt::format("{} more notes are left out.", count - kMostNotes));
  }
}

void take_fingerprints(Logs& logs) {
  const Dataset& data = logs.data;
  const auto bytes = [](const auto& array) {
    return std::string_view(reinterpret_cast<const char*>(array.data()),
                            array.size() * sizeof(*array.data()));
  };
  std::vector<std::int64_t> ends;
  ends.reserve(data.episodes.size());
  for (const Episode& episode : data.episodes) {
    ends.push_back(episode.terminated ? -episode.end : episode.end);
  }
  const std::uint64_t columns =
      fingerprint(to_text({Json(data.spec.without_units()), data.interval}));
  logs.plant_fingerprint = fingerprint(bytes(ends), fingerprint(bytes(data.rows), columns));
  if (data.stale.size() > 0)
    logs.plant_fingerprint = fingerprint(bytes(data.stale), logs.plant_fingerprint);
  logs.fingerprint = fingerprint(bytes(data.rewards), logs.plant_fingerprint);
}

}  // namespace

Logs read_logs(const DataOptions& options, const std::filesystem::path& base_folder,
               const std::optional<std::string>& reward_column, Purpose purpose) {
  require_complete(options);
  data::Reading reading{options, wanted_by(options, reward_column), purpose};
  std::optional<data::Where> where;
  if (options.where) where.emplace(*options.where, reading.wanted);
  data::Grid grid = read_grid(reading, base_folder);
  clean(grid, where, reading);
  data::add_clocks(grid, reading);
  data::assemble(grid, reading);
  reading.logs.trends = data::trends_of(grid, reading);
  Logs logs = std::move(reading.logs);
  note_many_cuts(grid.rows(), logs);
  tidy_notes(logs);
  take_fingerprints(logs);
  return logs;
}

LastRows read_last_rows(const DataOptions& options, const std::filesystem::path& base_folder,
                        int count) {
  require_complete(options);
  data::Reading reading{options, wanted_by(options, std::nullopt), Purpose::replay};
  data::Grid grid = read_grid(reading, base_folder);
  data::add_clocks(grid, reading);
  if (grid.rows() == 0)
    throw InputError("{}: it has no usable row.", reading.files.begin()->second);
  std::int64_t first = grid.rows() - 1;
  while (grid.rows() - first < count && grid.links[first] == data::Link::follows) --first;
  LastRows last{Matrix(grid.rows() - first, std::ssize(grid.columns)), reading.logs.data.interval};
  for (int column = 0; column < last.rows.cols(); ++column) {
    const VariableOptions& variable = reading.wanted[column].options;
    for (std::int64_t row = first; row < grid.rows(); ++row) {
      // An action that is logged a row late still stands where its last row says.
      const data::Sample& sample =
          grid.columns[column][std::clamp(row - variable.shift, first, grid.rows() - 1)];
      const double value = sample.usable() ? sample.value - variable.offset : NAN;
      last.rows(row - first, column) =
          static_cast<float>(variable.angle ? wrap_angle(value) : value);
    }
  }
  return last;
}

Json describe_data(const Logs& logs) {
  const Dataset& data = logs.data;
  return {{"rows", data.rows.rows()},
          {"episodes", data.episodes.size()},
          {"transitions", data.transitions()},
          {"terminated", std::ranges::count(data.episodes, true, &Episode::terminated)},
          {"interval", data.interval > 0 ? Json(data.interval) : Json()},
          {"dropped", logs.dropped},
          {"cuts", logs.cuts}};
}

Json describe_columns(const Logs& logs) {
  Json columns = Json::object();
  for (const Variable& column : logs.logged) {
    columns[column.name] = {{"min", column.low}, {"max", column.high}, {"mean", column.mean}};
  }
  for (const Variable& action : logs.actuators) {
    Json& column = columns[action.name];
    for (const auto& [low, high] : action.bands) {
      if (low == high) column["levels"].push_back(low);
      if (low < high) column.update({{"off", action.off}, {"running", {low, high}}});
    }
    if (column.contains("running")) column.erase("levels");
  }
  return columns;
}

}  // namespace inlier
