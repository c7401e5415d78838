#include "inlier/data/logs.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "align.hpp"
#include "assemble.hpp"
#include "limits.hpp"
#include "text.hpp"
#include "timeline.hpp"

namespace inlier {
namespace {

using data::Source;
using data::Table;

std::vector<Source> open_all(const std::vector<std::filesystem::path>& files,
                             const DataOptions& options) {
  std::vector<Source> sources;
  sources.reserve(files.size());
  for (const auto& file : files) sources.push_back(data::open_source(file, options));
  return sources;
}

// Takes the column that `find` sees in the first file, if all files have it and no variable does.
bool adopt_column(std::optional<ColumnName>& column,
                  std::optional<std::string> (*find)(const Source&),
                  const std::vector<Source>& sources,
                  const std::vector<VariableOptions>& variables) {
  const Source& first = sources.front();
  const std::optional<std::string> header = column || first.episodic ? std::nullopt : find(first);
  if (!header || std::ranges::count(first.header, *header) > 1) return false;
  const auto is_it = [&](const auto& other) {
    return first.find(other.column) == first.find(*header);
  };
  const auto lacks_it = [&](const Source& source) { return !source.find(*header); };
  if (std::ranges::any_of(variables, is_it) || std::ranges::any_of(sources, lacks_it)) return false;
  column = *header;
  return true;
}

// Each variable comes from the main files if it is there, and otherwise from the joined ones.
std::vector<bool> in_main_files(const std::vector<VariableOptions>& variables, const Source& main,
                                const std::vector<Source>& joined) {
  std::vector<bool> result;
  Source all{.file = main.file + " and data.join", .header = main.header};
  for (const Source& source : joined) {
    all.header.insert(all.header.end(), source.header.begin(), source.header.end());
  }
  for (const VariableOptions& variable : variables) {
    const auto has_it = [&](const Source& source) {
      return source.find(variable.column).has_value();
    };
    result.push_back(joined.empty() || has_it(main));
    if (!result.back() && std::ranges::none_of(joined, has_it)) {
      std::ignore =
          (variable.column.index() == 0 ? all : main).require(variable.column, variable.name);
    }
  }
  return result;
}

std::vector<Table> read_joined(const std::vector<Source>& sources, const DataOptions& given,
                               const std::vector<VariableOptions>& variables,
                               const std::vector<bool>& in_main, Logs& logs) {
  const DataOptions options{.time = given.time, .interval = given.interval};
  std::vector<Table> tables;
  for (const Source& source : sources) {
    std::vector<bool> wanted(variables.size());
    for (std::size_t i = 0; i < variables.size(); ++i) {
      wanted[i] = !in_main[i] && source.find(variables[i].column);
    }
    if (std::ranges::count(wanted, true) == 0) {
      logs.notes.push_back(fmt::format("{} adds no column that the config uses.", source.file));
    } else {
      tables.push_back(data::read_table(source, options, variables, wanted, logs.notes));
    }
  }
  tables = data::merged_by_columns(std::move(tables));
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (std::ranges::count_if(tables, [&](const Table& t) { return !t.values[i].empty(); }) > 1) {
      throw InputError("data.join: files with different columns both hold '{}'. Keep it in one.",
                       variables[i].name);
    }
  }
  return tables;
}

void resample(std::vector<Table>& tables, const std::vector<Table>& joined,
              const DataOptions& options, Logs& logs) {
  std::int64_t rows = 0;
  for (Table& table : tables) {
    const double step = data::median_step({&table, 1});
    if (*options.interval < 0.9 * step) {
      throw InputError(
          "data.interval: {:g} s is shorter than the {:.3g} s between the rows of {}, and would "
          "invent values. Make it at least that long.",
          *options.interval, step, table.file);
    }
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      if (std::isnan(table.time[row])) ++logs.dropped[data::reason_without_time(table.flaws[row])];
    }
    rows += table.rows();
    table = data::resampled(table, joined, options, logs.cuts);
  }
  logs.data.interval = *options.interval;
  logs.notes.push_back(
      fmt::format("{} rows were resampled to one every {:g} s.", rows, *options.interval));
}

void note_uneven_steps(std::int64_t rows, double bridging_interval, bool resampled, Logs& logs) {
  const double usual = logs.data.interval;
  std::int64_t cuts = 0;
  for (const auto& [reason, count] : logs.cuts) cuts += count;
  if (cuts >= 10 && 20 * cuts > rows) {
    std::string remedy = "Log longer unbroken runs, or set data.interval.";
    if (logs.cuts.contains("step_back") && 4 * logs.cuts.at("step_back") > cuts) {
      remedy = "Many go back in time: sort the rows by time.";
    } else if (bridging_interval > usual) {
      remedy = fmt::format("The sampling is uneven: set data.interval to {:g}.", bridging_interval);
    }
    logs.notes.push_back(
        fmt::format("{} steps are far from the usual {:g} s, and each ends an episode. {}", cuts,
                    usual, remedy));
  } else if (!resampled && bridging_interval > 1.25 * usual &&
             bridging_interval <= data::kGap * usual) {
    logs.notes.push_back(fmt::format(
        "Steps of up to {0:g} s were taken as the usual {1:g} s. If the readings are as uneven as "
        "their times, set data.interval to {1:g}.",
        bridging_interval, usual));
  }
}

Logs read_sources(const std::vector<Source>& main, const std::vector<Source>& further,
                  const DataOptions& options, const std::vector<VariableOptions>& variables) {
  Logs logs;
  const std::vector<bool> in_main = in_main_files(variables, main.front(), further);
  std::vector<Table> tables;
  std::int64_t rows = 0;
  for (const Source& source : main) {
    tables.push_back(data::read_table(source, options, variables, in_main, logs.notes));
    data::require_room("data.files", rows += tables.back().rows(), std::ssize(variables));
  }
  const std::vector<Table> joined = read_joined(further, options, variables, in_main, logs);
  const double bridging_interval = options.time ? data::bridging_interval(tables) : 0;
  if (options.interval) {
    resample(tables, joined, options, logs);
  } else if (options.time) {
    logs.data.interval = data::common_interval(tables);
    for (const Table& other : joined) {
      const std::int64_t left_over = data::join(tables, other, logs.data.interval);
      if (left_over > 0) logs.dropped["no_row_to_join"] += left_over;
    }
  }
  data::assemble(std::move(tables), options, logs);
  note_uneven_steps(rows, bridging_interval, options.interval.has_value(), logs);
  return logs;
}

void require_complete(const DataOptions& options) {
  const char* absent = options.files.empty()          ? "files"
                       : options.observations.empty() ? "observations"
                       : options.actions.empty()      ? "actions"
                                                      : nullptr;
  if (absent != nullptr) {
    throw InputError("data.{}: name at least one. `inlier init LOG` drafts a config.", absent);
  }
}

void tidy_notes(Logs& logs) {
  constexpr std::size_t kMostNotes = 40;
  std::set<std::string> seen;
  std::erase_if(logs.notes, [&](const std::string& note) { return !seen.insert(note).second; });
  if (const std::size_t count = logs.notes.size(); count > kMostNotes) {
    // The last notes are on the logs as a whole; the first, on single files.
    logs.notes.erase(logs.notes.begin() + kMostNotes / 2, logs.notes.end() - kMostNotes / 2);
    logs.notes.push_back(fmt::format("{} more notes are left out.", count - kMostNotes));
  }
}

// The config's unit, or else the one in the header of the first file that has the column.
void set_units(const std::vector<VariableOptions>& variables, std::vector<Source> sources,
               const std::vector<Source>& joined, Logs& logs) {
  sources.insert(sources.end(), joined.begin(), joined.end());
  for (int i = 0; i < logs.data.spec.width(); ++i) {
    for (const Source& source : sources) {
      const std::optional<int> column = source.find(variables[i].column);
      if (!column) continue;
      logs.logged[i].unit = logs.data.spec.column(i).unit =
          variables[i].unit.value_or(data::unit_in(source.header[*column]));
      break;
    }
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
  const std::uint64_t columns = fingerprint(to_text({Json(data.spec.without_units()), data.interval}));
  logs.plant_fingerprint = fingerprint(bytes(ends), fingerprint(bytes(data.rows), columns));
  logs.fingerprint = fingerprint(bytes(data.rewards), logs.plant_fingerprint);
}

}  // namespace

Logs read_logs(const DataOptions& options, const std::filesystem::path& base_folder,
               const std::optional<std::string>& reward_column) {
  require_complete(options);
  std::vector<VariableOptions> variables = options.variables();
  if (reward_column) variables.push_back({.name = "reward", .column = *reward_column});
  const auto main_files = data::find_files(options.files, base_folder, "data.files");
  const auto joined_files = data::find_files(options.join, base_folder, "data.join");
  const std::vector<Source> main = open_all(main_files, options);
  const std::vector<Source> joined = open_all(joined_files, options);

  // Unnoticed gaps and episode ends would teach the model jumps, so plain names are taken up.
  DataOptions used = options;
  std::vector<std::string> notes;
  if (adopt_column(used.episode, data::episode_header, main, variables)) {
    notes.push_back(fmt::format("The column '{}' was taken as data.episode.",
                                data::shown(std::get<std::string>(*used.episode))));
  }
  const bool found_time = adopt_column(used.time, data::time_header, main, variables);
  const bool needs_time = options.interval || !joined.empty();
  if (needs_time && !used.time) {
    throw InputError("data.{} needs the time of each row. Name its column in data.time.",
                     options.interval ? "interval" : "join");
  }
  Logs logs;
  try {
    logs = read_sources(main, joined, used, variables);
    if (found_time) {
      notes.push_back(fmt::format("The column '{}' was taken as data.time.",
                                  data::shown(std::get<std::string>(*used.time))));
    }
  } catch (const data::UnusableTime& fault) {
    if (!found_time || needs_time) throw;
    used.time.reset();
    logs = read_sources(main, joined, used, variables);
    notes.push_back(
        fmt::format("Rows were taken as evenly spaced, with no check for gaps. {}", fault.what()));
  }
  logs.notes.insert(logs.notes.begin(), notes.begin(), notes.end());
  tidy_notes(logs);
  logs.files = main_files;
  logs.files.insert(logs.files.end(), joined_files.begin(), joined_files.end());
  set_units(variables, main, joined, logs);
  take_fingerprints(logs);
  return logs;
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
  return columns;
}

}  // namespace inlier
