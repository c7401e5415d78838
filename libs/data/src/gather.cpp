#include "gather.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "files.hpp"
#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;

void note_found_columns(const LogFile& file, Reading& reading) {
  const auto note = [&](const std::vector<int>& columns, const char* key) {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const int column : columns) names.push_back(file.source.describe(column));
    reading.logs.notes.push_back(fmt::format("The {} {} taken as data.{}.",
                                             fmt::join(names, " and "),
                                             names.size() == 1 ? "was" : "were", key));
  };
  const DataOptions& given = reading.options;
  const Layout& layout = file.layout;
  if (layout.episode && !given.episode && !file.source.episodic) note({*layout.episode}, "episode");
  if (layout.clocks.size() > 1) {
    reading.logs.notes.emplace_back("Each tag was read with the time column to its left.");
  } else if (!layout.clocks.empty() &&
             layout.clocks[0].size() != (given.time ? 1 + given.rest_of_time.size() : 0)) {
    note(layout.clocks[0], "time");
  }
  if (layout.tag && !given.tag) note({*layout.tag}, "tag");
  if (layout.value && !given.value) note({*layout.value}, "value");
}

// Times that are matched across files must count from the same instant.
void require_one_zone(const std::vector<Table>& tables, int series) {
  const bool matched = std::ranges::any_of(
      tables, [&](const Table& table) { return std::ssize(table.series) < series; });
  const Table* first = nullptr;
  for (const Table& table : tables) {
    if (!matched || table.basis < Basis::local) continue;
    if (first == nullptr) first = &table;
    if (table.basis == first->basis && table.open_zone.empty() == first->open_zone.empty())
      continue;
    const bool first_is_open =
        first->basis == Basis::local && (table.basis == Basis::utc || !first->open_zone.empty());
    const Table& open = first_is_open ? *first : table;
    std::string name = open.open_zone;
    std::ranges::transform(name, name.begin(), [](char c) { return c - 'a' + 'A'; });
    throw InputError(
        R"({}: its times {}, so they cannot be matched with those of {}. Set data.zone, as )"
        R"("Asia/Shanghai" or "UTC".)",
        open.file,
        name.empty() ? "name no zone" : fmt::format("are in {}, which is no single zone", name),
        (first_is_open ? table : *first).file);
  }
}

}  // namespace

LogFiles::LogFiles(const Reading& reading, const fs::path& folder) {
  for (const fs::path& path : find_files(reading.options.files, folder, "data.files")) {
    open(path, false, reading);
  }
  for (const fs::path& path : find_files(reading.options.join, folder, "data.join")) {
    open(path, true, reading);
  }
  find_own_files(reading, folder);
  agree_on_episodes_and_time(reading);
  require_like_columns(reading);
}

void LogFiles::open(const fs::path& path, bool joined, const Reading& reading) {
  Source source = open_source(path, reading.options);
  if (source.episodic) read_minari_spaces(path, source);
  Layout layout = layout_of(source, reading.options, reading.wanted, joined);
  files_.push_back({std::move(source), std::move(layout), joined});
  paths_.push_back(path);
}

void LogFiles::find_own_files(const Reading& reading, const fs::path& folder) {
  std::map<fs::path, std::size_t> places;
  for (std::size_t i = 0; i < paths_.size(); ++i) places.emplace(real_path(paths_[i]), i);
  for (int index = 0; index < std::ssize(reading.wanted); ++index) {
    const VariableOptions& variable = reading.wanted[index].options;
    if (!variable.file) continue;
    std::vector<std::size_t> own;
    if (reading.purpose == Purpose::learning) {
      for (const fs::path& path : matches(folder, *variable.file)) {
        const auto [place, is_new] = places.try_emplace(real_path(path), paths_.size());
        if (is_new) open(path, true, reading);
        own.push_back(place->second);
      }
    }
    const bool by_name = own.empty();
    for (std::size_t i = 0; by_name && i < paths_.size(); ++i) {
      if (same_name(*variable.file, paths_[i])) own.push_back(i);
    }
    if (own.empty()) {
      throw InputError("data: no file matches '{}', the \"file\" of {}. {}", shown(*variable.file),
                       variable.name,
                       reading.purpose == Purpose::learning
                           ? "Paths start from the config's folder."
                           : "Give a log of that name.");
    }
    own_files_[index] = std::move(own);
  }
}

// Unnoticed gaps and episode ends would teach the model jumps, so columns that all files have are
// taken up unasked.
void LogFiles::agree_on_episodes_and_time(const Reading& reading) {
  const DataOptions& options = reading.options;
  const auto any = [&](auto test) { return std::ranges::any_of(files_, test); };
  if (any([](const LogFile& file) { return !file.joined && !file.layout.episode; })) {
    for (LogFile& file : files_) {
      if (!file.source.episodic) file.layout.episode.reset();
    }
  }
  const char* const needs_time =
      options.interval ? "data.interval"
      : !own_files_.empty() || any([](const LogFile& file) { return file.joined; }) ? "data.join"
      : any([](const LogFile& file) { return file.layout.tag.has_value(); })        ? "data.tag"
                                                                                    : nullptr;
  const auto untimed =
      std::ranges::find_if(files_, [](const LogFile& file) { return file.layout.clocks.empty(); });
  time_is_optional_ = needs_time == nullptr && !options.time && untimed == files_.end() &&
                      !any([](const LogFile& file) { return file.layout.clocks.size() > 1; });
  if (untimed == files_.end()) return;
  if (needs_time != nullptr) {
    throw InputError("{} needs the time of each row of {}. Name its column in data.time.",
                     needs_time, untimed->source.file);
  }
  ignore_time();
}

void LogFiles::ignore_time() {
  for (LogFile& file : files_) file.layout.clocks.clear();
}

bool LogFiles::may_supply(std::size_t file, int index) const {
  const auto own = own_files_.find(index);
  return own == own_files_.end() || std::ranges::count(own->second, file) > 0;
}

// Tables in data.files hold either the same series, for other periods, or none in common.
void LogFiles::require_like_columns(const Reading& reading) const {
  std::map<int, std::size_t> first_holders;
  std::vector<std::set<int>> held(files_.size());
  const auto refuse = [&](std::size_t file, int index) {
    const VariableOptions& variable = reading.wanted[index].options;
    std::ignore = files_[file].source.require(variable.column, variable.name);
  };
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (files_[file].joined || files_[file].layout.tag) continue;
    for (int index = 0; index < std::ssize(reading.wanted); ++index) {
      if (!own_files_.contains(index) && find_column(files_[file].source, reading.wanted[index])) {
        held[file].insert(index);
      }
    }
    if (held[file].empty() && own_files_.empty() && files_.size() > 1) refuse(file, 0);
    std::set<std::size_t> alike;
    for (const int index : held[file])
      alike.insert(first_holders.try_emplace(index, file).first->second);
    if (files_[file].layout.clocks.empty()) alike.insert(0);
    for (const std::size_t other : alike) {
      for (const int index : held[other]) {
        if (!held[file].contains(index)) refuse(file, index);
      }
      for (const int index : held[file]) {
        if (!held[other].contains(index)) refuse(other, index);
      }
    }
  }
}

void LogFiles::refuse_missing(int index, const Reading& reading,
                              std::vector<std::string> names) const {
  const Wanted& wanted = reading.wanted[index];
  const bool has_own = own_files_.contains(index);
  const LogFile& first = files_[has_own ? own_files_.at(index).front() : 0];
  Source all{.file = first.source.file + (!has_own && files_.back().joined ? " and data.join" : ""),
             .header = std::move(names)};
  if (has_own || wanted.options.column.index() != 0) all = first.tags();
  try {
    std::ignore = all.require(wanted.options.column,
                              wanted.use < Use::condition ? wanted.options.name : "data.where");
  } catch (const MissingColumn& missing) {
    const bool wordy = std::ranges::count(first.source.contents, Content::words) > 0;
    if (first.layout.tag || !wordy || index > 0) throw;
    throw MissingColumn(
        missing.variable,
        fmt::format("{} For a row for each tag and time, set data.tag and data.value.",
                    missing.what()));
  }
  throw InputError("{}: it has no usable row for {}. Export it again.", all.file,
                   wanted.options.name);
}

std::vector<Table> LogFiles::read(Reading& reading) const {
  const int series = static_cast<int>(reading.wanted.size());
  // Where the headers show a missing column, no row need be read to refuse it.
  std::vector<std::string> headers;
  for (const LogFile& file : files_)
    headers.insert(headers.end(), file.source.header.begin(), file.source.header.end());
  for (int index = 0; index < series; ++index) {
    const auto may_hold = [&](const LogFile& file) {
      return file.layout.tag || find_column(file.source, reading.wanted[index]);
    };
    if (std::ranges::none_of(files_, may_hold)) refuse_missing(index, reading, headers);
  }

  reading.logs.files = paths_;
  std::vector<Table> tables;
  std::vector<std::string> names;
  std::set<int> in_main;
  std::set<int> found;
  std::int64_t values = 0;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const LogFile& file = files_[i];
    std::vector<int> candidates;
    for (int index = 0; index < series; ++index) {
      const bool supplied = file.joined && in_main.contains(index) && !own_files_.contains(index);
      if (may_supply(i, index) && !supplied) candidates.push_back(index);
    }
    std::vector<Table> more = file.read(candidates, reading, names);
    if (more.empty()) {
      reading.logs.notes.push_back(
          fmt::format("{} adds no column that the config uses.", file.source.file));
    } else {
      note_found_columns(file, reading);
    }
    for (Table& table : more) {
      for (const auto& [index, samples] : table.series) {
        found.insert(index);
        if (!file.joined) in_main.insert(index);
        values += table.rows();
      }
      tables.push_back(std::move(table));
    }
    require_room("data.files", values / series, series);
  }
  for (int index = 0; index < series; ++index) {
    if (!found.contains(index)) refuse_missing(index, reading, names);
  }
  if (!reading.unusable.empty()) {
    const auto& [index, why] = *reading.unusable.begin();
    throw UnusableVariable(reading.wanted[index].options.name, why);
  }
  require_one_zone(tables, series);
  return tables;
}

}  // namespace inlier::data
