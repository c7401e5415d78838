#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "text.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

// Marks every unusable value as NaN, and tells the user of them.
void screen(Column& column, Kind kind, const Cells& cells, const std::string& place,
            const DataOptions& options, std::vector<std::string>& notes) {
  std::int64_t rows = 0;
  std::int64_t missing = 0;
  std::int64_t first_missing = 0;
  for (std::int64_t row = 0; row < std::ssize(column.values); ++row) {
    double& value = column.values[row];
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) value = NAN;
    if (cells.flaws[row] != Flaw::none) continue;
    ++rows;
    if (std::isnan(value) && missing++ == 0) first_missing = row + 1;
  }

  if (missing == 0) return;
  const char* const expected = kind == Kind::time    ? "time"
                               : kind == Kind::label ? "label"
                                                     : "number";
  const std::string example =
      column.words > 0 ? fmt::format("'{}' in row {}", column.first_word, column.first_word_row)
                       : fmt::format("row {}", first_missing);
  const std::string finding = fmt::format("{}: no {} in {} of {}, such as {}.", place, expected,
                                          missing, counted(rows, "row"), example);
  // Resampling bridges the empty cells of a column that is logged less often than the others.
  const bool sparse = kind == Kind::number && 2 * column.words <= rows - missing && missing < rows;
  if (2 * missing <= rows || (sparse && options.interval)) {
    notes.push_back(finding);
  } else if (kind == Kind::time) {
    throw UnusableTime("{} Write times as seconds, or as 2024-01-31 07:00:00.", finding);
  } else {
    throw InputError("{} {}", finding,
                     sparse ? "If it is logged less often than the others, set data.interval."
                            : "Choose another column, or export this one as plain numbers.");
  }
}

std::optional<std::string> first_header(const Source& source,
                                        std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const std::string& header : source.header) {
      if (!header.empty() && lower_case(name_from(header)) == name) return header;
    }
  }
  return std::nullopt;
}

}  // namespace

bool Table::same_values(std::int64_t a, std::int64_t b) const {
  return std::ranges::all_of(values, [&](const std::vector<double>& column) {
    return column.empty() || column[a] == column[b] ||
           (std::isnan(column[a]) && std::isnan(column[b]));
  });
}

Table read_table(const Source& source, const DataOptions& options,
                 const std::vector<VariableOptions>& variables, const std::vector<bool>& wanted,
                 std::vector<std::string>& notes) {
  Table table{.file = source.file, .values = std::vector<std::vector<double>>(variables.size())};
  std::vector<Request> requests;
  std::vector<std::vector<double>*> targets;
  const auto request = [&](const std::optional<ColumnName>& name, const std::string& key, Kind kind,
                           std::vector<double>& target) {
    if (!name) return;
    requests.push_back({source.require(*name, key), kind});
    targets.push_back(&target);
  };
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (wanted[i]) request(variables[i].column, variables[i].name, Kind::number, table.values[i]);
  }
  const auto own = [&](const char* name) {
    return source.episodic ? std::optional<ColumnName>(name) : std::nullopt;
  };
  request(options.time, "data.time", Kind::time, table.time);
  request(options.episode ? options.episode : own("episode"), "data.episode", Kind::label,
          table.episode);
  request(options.terminal ? options.terminal : own("terminal"), "data.terminal", Kind::flag,
          table.terminal);

  Cells cells = source.read(requests);
  notes.insert(notes.end(), cells.notes.begin(), cells.notes.end());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto [index, kind] = requests[i];
    Column& column = cells.columns[i];
    const std::string place = source.file + ", " + source.describe(index);
    // These formats have no action or reward in an episode's last row, by design.
    if (!source.episodic) screen(column, kind, cells, place, options, notes);
    if (kind == Kind::time && !column.in_seconds) {
      convert_to_seconds(column.values, source.header[index], notes);
    }
    *targets[i] = std::move(column.values);
  }
  table.flaws = std::move(cells.flaws);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    for (double& value : table.values[i]) {
      const auto& valid = variables[i].valid;
      if (valid && (value < valid->first || value > valid->second)) value = NAN;
      value -= variables[i].offset;
      if (!(std::abs(value) <= std::numeric_limits<float>::max())) value = NAN;
    }
  }
  if (options.time) put_oldest_first(table, notes);
  return table;
}

std::optional<std::string> time_header(const Source& source) {
  return first_header(source, {"timestamp", "time_stamp", "datetime", "date_time", "time", "time_s",
                               "time_sec", "time_ms", "time_utc", "date"});
}

std::optional<std::string> episode_header(const Source& source) {
  return first_header(source, {"episode", "episode_id"});
}

}  // namespace inlier::data
