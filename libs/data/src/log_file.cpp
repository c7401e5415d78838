#include "log_file.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "limits.hpp"
#include "text.hpp"
#include "timeline.hpp"
#include "words.hpp"
#include "zones.hpp"

namespace inlier::data {
namespace {

// The wanted series that a file holds, each with its column or tag.
using Found = std::map<int, int>;

Source tags_in(const std::string& file, const Column& names) {
  require_within(file, std::ssize(names.words) - 1, "tags", kMostColumns);
  return {.file = file, .header = names.words};
}

Found find_all(const Source& names, std::span<const int> candidates, const Reading& reading) {
  Found found;
  std::map<std::pair<int, int>, int> users;
  for (const int index : candidates) {
    const Wanted& wanted = reading.wanted[index];
    const std::optional<int> column = find_column(names, wanted);
    if (!column) continue;
    found[index] = *column;
    if (!wanted.is_variable() || reading.purpose == Purpose::replay) continue;
    const auto [user, is_first] = users.try_emplace({*column, wanted.options.shift}, index);
    if (is_first) continue;
    throw InputError(
        R"({}: {} would be read as both {} and {}. Give each its own "column", or the "file" )"
        "that holds it.",
        names.file, names.describe(*column), reading.wanted[user->second].options.name,
        wanted.options.name);
  }
  return found;
}

// Reads a file's cells in one pass, and deals them out to tables.
class FileReader {
 public:
  FileReader(const LogFile& file, Reading& reading)
      : source_(file.source), layout_(file.layout), joined_(file.joined), reading_(reading) {
    if (layout_.episode) request(*layout_.episode, Kind::label);
    if (layout_.terminal) request(*layout_.terminal, Kind::flag);
  }

  std::vector<Table> read_columns(const Found& found) && {
    std::map<int, Found> by_clock;
    for (const auto& [index, column] : found) {
      request_values(column);
      by_clock[layout_.clocks.empty() ? 0 : layout_.clock_of[column]].emplace(index, column);
    }
    read_cells();
    std::vector<Table> tables;
    for (const auto& [clock, members] : by_clock) {
      Table& table = tables.emplace_back(bare_table(clock));
      table.flaws = cells_.flaws;
      for (const auto& [index, column] : members) table.series[index] = series_in(index, column);
      if (layout_.clocks.size() > 1) drop_rows_without_time(table);
      put_in_order(table, source_.unordered && !layout_.episode);
    }
    return finished(std::move(tables));
  }

  std::vector<Table> read_rows(std::span<const int> candidates,
                               std::vector<std::string>& names) && {
    request(*layout_.tag, Kind::name);
    request_values(*layout_.value);
    read_cells();
    const Source tags = tags_in(source_.file, column(*layout_.tag, Kind::name));
    names.insert(names.end(), tags.header.begin(), tags.header.end());
    const Found found = find_all(tags, candidates, reading_);
    const std::vector<bool> bad = bad_rows_of(*layout_.value);
    std::vector<Table> tables = split_by_tag(bare_table(0), found, tags.header.size());
    std::map<int, std::vector<Series*>> parts;
    for (Table& table : tables) {
      for (auto& [index, series] : table.series) parts[index].push_back(&series);
    }
    for (const auto& [index, series] : parts) {
      const std::string& tag = tags.header[found.at(index)];
      settle_words(
          series, column(*layout_.value, Kind::number).words, index,
          {fmt::format("{}, tag '{}'", source_.file, shown(tag)), unit_in(tag), first_, false},
          reading_);
      for (Series* part : series) grade(*part, bad);
    }
    for (Table& table : tables) put_in_order(table, true);
    return finished(std::move(tables));
  }

 private:
  void request(int at, Kind kind) {
    const auto [place, is_new] = places_.try_emplace({at, kind}, requests_.size());
    if (is_new) requests_.push_back({at, kind});
    ++users_[place->second];
  }

  [[nodiscard]] Kind kind_of(const std::vector<int>& clock) const {
    return clock.size() > 1 ? Kind::clock : Kind::time;
  }

  void request_values(int at) {
    request(at, Kind::number);
    if (layout_.quality_of[at]) request(*layout_.quality_of[at], Kind::number);
    if (layout_.clocks.empty()) return;
    const std::vector<int>& clock = layout_.clocks[layout_.clock_of[at]];
    for (const int part : clock) request(part, kind_of(clock));
  }

  void read_cells() {
    cells_ = source_.read(requests_);
    first_ = reading_.add_file(source_.file, std::ssize(cells_.flaws));
    std::ranges::move(cells_.notes, std::back_inserter(reading_.logs.notes));
  }

  Column& column(int at, Kind kind) { return cells_.columns[places_.at({at, kind})]; }

  // Frees a column of values once its last user has it.
  void release(int at) {
    if (--users_[places_.at({at, Kind::number})] == 0) column(at, Kind::number) = {};
  }

  std::vector<bool> bad_rows_of(int at) {
    const std::optional<int> quality = layout_.quality_of[at];
    if (!quality) return {};
    std::vector<bool> bad = bad_rows(column(*quality, Kind::number),
                                     layout_.tag || names_a_quality(source_.header[*quality]));
    release(*quality);
    return bad;
  }

  void grade(Series& series, const std::vector<bool>& bad) const {
    if (bad.empty()) return;
    for (Sample& sample : series) {
      if (sample.usable() && bad[sample.origin - first_]) sample.fault = Fault::quality;
    }
  }

  Series series_in(int index, int at) {
    const Column& cells = column(at, Kind::number);
    Series series;
    series.reserve(cells_.flaws.size());
    for (std::int32_t row = 0; row < std::ssize(cells_.flaws); ++row)
      series.push_back(sample_in(cells, row, first_ + row));
    if (source_.levels.contains(at)) reading_.wanted[index].levels = source_.levels.at(at);
    if (source_.episodic) {
      // These formats have no action or reward in an episode's last row, by design.
      for (Sample& sample : series) {
        if (!(std::abs(sample.value) <= std::numeric_limits<float>::max()))
          sample.fault = Fault::failed;
      }
    } else {
      std::string unit = unit_in(source_.header[at]);
      if (unit.empty() && at < std::ssize(source_.units) &&
          source_.units[at] != source_.header[at]) {
        const std::string& below = source_.units[at];
        unit = unit_in(below.find_first_of("([") == 0 ? " " + below : " [" + below + "]");
      }
      settle_words(std::array{&series}, cells.words, index,
                   {source_.file + ", " + source_.describe(at), unit, first_, true}, reading_);
    }
    grade(series, bad_rows_of(at));
    release(at);
    return series;
  }

  // A table of all rows, with no series yet.
  Table bare_table(int clock) {
    Table table{.file = source_.file,
                .timed = !layout_.clocks.empty(),
                .simulated = source_.episodic,
                .joined = joined_,
                .part = first_};
    if (layout_.episode) table.episode = column(*layout_.episode, Kind::label).values;
    if (layout_.terminal) table.terminal = column(*layout_.terminal, Kind::flag).values;
    if (table.timed) {
      Column times = times_in(layout_.clocks[clock]);
      table.open_zone = apply_zone_names(times, reading_.options.zone);
      table.basis = times.basis;
      table.time = std::move(times.values);
    } else {
      table.time.resize(cells_.flaws.size());
      std::iota(table.time.begin(), table.time.end(), 0.0);
    }
    for (std::size_t row = 0; row < cells_.flaws.size(); ++row) {
      if (cells_.flaws[row] != Flaw::none) table.time[row] = NAN;
    }
    return table;
  }

  Column times_in(const std::vector<int>& clock) {
    Column sum;
    for (const int at : clock) {
      Column& part = column(at, kind_of(clock));
      require_times(part, source_.file + ", " + source_.describe(at));
      if (part.basis == Basis::number) {
        part.basis = convert_to_seconds(part.values, source_.header[at], reading_.logs.notes);
      }
      sum.basis = std::max(sum.basis, part.basis);
      if (!part.zones.empty()) sum.zones = std::move(part.zones);
      if (sum.values.empty()) {
        sum.values = std::move(part.values);
      } else {
        std::ranges::transform(sum.values, part.values, sum.values.begin(), std::plus());
      }
    }
    return sum;
  }

  void require_times(Column& times, const std::string& place) {
    std::int64_t rows = 0;
    std::int64_t missing = 0;
    std::string example;
    for (std::size_t row = 0; row < times.values.size(); ++row) {
      double& time = times.values[row];
      if (!(std::abs(time) <= std::numeric_limits<float>::max())) time = NAN;
      const std::uint16_t word = times.word_at(row);
      // A tag with times of its own may have fewer samples than the others.
      const bool padding = std::isnan(time) && word == 0 && layout_.clocks.size() > 1;
      if (cells_.flaws[row] != Flaw::none || padding) continue;
      ++rows;
      if (!std::isnan(time) || missing++ > 0) continue;
      example = fmt::format("{}row {}", word == 0 ? "" : "'" + shown(times.words[word]) + "' in ",
                            row + 1);
    }
    if (missing == 0) return;
    const std::string finding = fmt::format("{}: no time in {} of {}, such as {}.", place, missing,
                                            counted(rows, "row"), example);
    if (2 * missing > rows) {
      throw UnusableTime("{} Write times as seconds, or as 2024-01-31 07:00:00.", finding);
    }
    reading_.logs.notes.push_back(finding);
  }

  static void drop_rows_without_time(Table& table) {
    std::vector<std::int64_t> timed;
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      if (!std::isnan(table.time[row])) timed.push_back(row);
    }
    table.take(timed);
  }

  // One table for each wanted tag and episode.
  std::vector<Table> split_by_tag(Table whole, const Found& found, std::size_t tag_count) {
    const Column& tags = column(*layout_.tag, Kind::name);
    const Column& values = column(*layout_.value, Kind::number);
    const Bulk<double> times = std::move(whole.time);
    const Bulk<double> episodes = std::move(whole.episode);
    const Bulk<double> terminals = std::move(whole.terminal);
    std::vector<std::vector<int>> users(tag_count);
    for (const auto& [index, tag] : found) users[tag].push_back(index);
    std::vector<std::int64_t> counts(tag_count);
    for (const std::uint16_t tag : tags.word) ++counts[tag];

    std::vector<Table> tables;
    std::map<double, std::pair<std::int64_t, std::vector<int>>> parts;  // Each one's tables.
    for (std::int32_t row = 0; row < std::ssize(times); ++row) {
      const std::uint16_t tag = tags.word_at(row);
      if (users[tag].empty() && cells_.flaws[row] == Flaw::none) continue;
      const double episode = episodes.empty() ? 0 : episodes[row];
      if (std::isnan(times[row]) || std::isnan(episode)) {
        ++reading_.logs.dropped[std::isnan(times[row]) ? reason_without_time(cells_.flaws[row])
                                                       : reason_for(Fault::absent)];
        continue;
      }
      auto& [part, places] = parts[episode];
      if (places.empty()) {
        part = first_ + row;
        places.assign(reading_.wanted.size(), -1);
      }
      for (const int index : users[tag]) {
        if (places[index] < 0) {
          places[index] = static_cast<int>(tables.size());
          Table& table = tables.emplace_back(whole);
          table.part = part;
          table.series[index].reserve(episodes.empty() ? counts[tag] : 0);
          table.time.reserve(episodes.empty() ? counts[tag] : 0);
        }
        Table& table = tables[places[index]];
        table.series.begin()->second.push_back(sample_in(values, row, first_ + row));
        table.time.push_back(times[row]);
        table.flaws.push_back(Flaw::none);
        if (!episodes.empty()) table.episode.push_back(episode);
        if (!terminals.empty()) table.terminal.push_back(terminals[row]);
      }
    }
    return tables;
  }

  void put_in_order(Table& table, bool sort) {
    if (!table.timed) return;
    put_oldest_first(table, reading_.logs.notes);
    if (table.basis == Basis::local && reading_.options.zone) {
      apply_zone(table.time, *reading_.options.zone);
      table.basis = Basis::utc;
      table.open_zone.clear();
    }
    if (sort) table.sort_by_time();
  }

  static std::vector<Table> finished(std::vector<Table> tables) {
    std::map<std::int64_t, double> ends;
    for (const Table& table : tables) {
      double& end = ends.try_emplace(table.part, NAN).first->second;
      if (table.rows() > 0) end = std::fmax(end, table.time.back());
    }
    for (Table& table : tables) table.until = ends.at(table.part);
    return tables;
  }

  const Source& source_;
  const Layout& layout_;
  bool joined_;
  Reading& reading_;
  std::vector<Request> requests_;
  std::map<std::pair<int, Kind>, std::size_t> places_;  // In the requests.
  std::map<std::size_t, int> users_;                    // Of each request.
  Cells cells_;
  std::int32_t first_ = 0;  // The origin of the first row.
};

}  // namespace

Source LogFile::tags() const {
  if (!layout.tag) return source;
  const Request names{*layout.tag, Kind::name};
  return tags_in(source.file, source.read({&names, 1}).columns.front());
}

std::vector<Table> LogFile::read(std::span<const int> candidates, Reading& reading,
                                 std::vector<std::string>& names) const {
  if (layout.tag) return FileReader(*this, reading).read_rows(candidates, names);
  names.insert(names.end(), source.header.begin(), source.header.end());
  const Found found = find_all(source, candidates, reading);
  return found.empty() ? std::vector<Table>() : FileReader(*this, reading).read_columns(found);
}

std::optional<int> find_column(const Source& names, const Wanted& wanted) {
  const std::optional<int> column = names.find(wanted.options.column);
  if (column || wanted.use < Use::condition || wanted.options.column.index() != 0) return column;
  const auto like = std::ranges::find(names.header, std::get<0>(wanted.options.column), name_from);
  if (like == names.header.end()) return std::nullopt;
  return static_cast<int>(like - names.header.begin());
}

}  // namespace inlier::data
