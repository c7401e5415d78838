#include "csv_layout.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "numbers.hpp"
#include "text.hpp"
#include "times.hpp"

namespace inlier::data {
namespace {

constexpr std::size_t kMostLines = 500;
constexpr std::size_t kEnoughCells = 50'000;
constexpr auto kNowhere = std::string_view::npos;

struct Line {
  std::size_t begin = 0;
  std::size_t end = 0;
  Fields fields;
  int values = 0;  // Cells that hold a number or a time.
  int words = 0;   // Other cells that are not empty.
  int digits = 0;  // In the values.
};
using Lines = std::vector<Line>;

Content content_of(std::string_view cell) {
  if (cell.empty()) return Content::nothing;
  if (parse_number(cell)) return Content::numbers;
  if (const std::optional<Stamp> stamp = parse_stamp(cell)) {
    if (!stamp->days) return Content::clocks;
    const bool has_clock = stamp->seconds != 0 || cell.find(':') != kNowhere;
    return has_clock ? Content::stamps : Content::dates;
  }
  // A whole number with letters straight after it, such as 12V, is as likely a name.
  const auto quantity = parse_quantity(cell);
  const bool named = quantity && is_letter(quantity->second.front()) &&
                     std::all_of(cell.begin(), quantity->second.begin(), is_digit);
  return quantity && !named ? Content::numbers : Content::words;
}

bool is_value(std::string_view cell) {
  const Content content = content_of(cell);
  return content != Content::nothing && content != Content::words;
}

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::size_t end_of_quotes(std::string_view text, std::size_t at) {
  while (at < text.size() && text[at] == '"') {
    const std::size_t closing = text.find('"', at + 1);
    if (closing == kNowhere) break;
    at = closing + 1;
  }
  return at;
}

// The first lines that are not empty.
Lines split_lines(std::string_view head, Separator separator) {
  Lines lines;
  std::size_t cells = 0;
  for (std::size_t at = 0; at < head.size() && lines.size() < kMostLines;) {
    if (cells > kEnoughCells && lines.size() > 8) break;
    Line line{.begin = at};
    line.end = at += split_line(head.substr(at), separator, line.fields);
    for (const std::string_view field : line.fields) {
      const std::string_view cell = bare(field);
      if (is_value(cell)) {
        ++line.values;
        line.digits += static_cast<int>(std::ranges::count_if(cell, is_digit));
      } else if (!cell.empty()) {
        ++line.words;
      }
    }
    if (line.values + line.words == 0) continue;
    cells += line.fields.size();
    lines.push_back(std::move(line));
  }
  return lines;
}

// The right separator leaves the most digits in cells that are whole values.
char find_separator(std::string_view head) {
  char best = ',';
  double best_digits = 0;
  for (const char mark : {',', ';', '\t', '|', ' '}) {
    if (head.find(mark) == kNowhere) continue;
    const Lines lines = split_lines(head, {mark});
    if (lines.size() < 2) continue;
    double digits = 0;
    for (const Line& line : lines) digits += line.fields.size() > 1 ? line.digits : 0;
    digits /= static_cast<double>(lines.size());
    // Spaces also occur within cells, so they must win clearly.
    if (digits > best_digits * (mark == ' ' ? 1.5 : 1)) {
      best = mark;
      best_digits = digits;
    }
  }
  return best;
}

// The commonest `measure` of the lines that hold values; the larger of equals. 0 if there are none.
int usual(std::span<const Line> lines, int (*measure)(const Line&)) {
  std::map<int, int, std::greater<>> weights = {{0, 0}};
  for (const Line& line : lines) {
    if (line.values > 0) weights[measure(line)] += line.values;
  }
  return std::ranges::max_element(weights, {}, [](const auto& item) { return item.second; })->first;
}

int width_of(const Line& line) { return static_cast<int>(line.fields.size()); }

std::optional<std::size_t> header_by_names(const Lines& lines,
                                           std::span<const std::string> wanted) {
  std::set<std::string> names;
  for (const std::string& name : wanted) names.insert(folded(name));
  std::optional<std::size_t> best;
  std::pair<std::size_t, int> best_score(0, 0);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (at > 0 && lines[at].words == 0) continue;
    std::set<std::string> found;
    for (const std::string_view field : lines[at].fields) {
      std::string name = folded(replaced(bare(field), "\"\"", "\""));
      if (names.contains(name)) found.insert(std::move(name));
    }
    // One name is weak evidence: a title may have a line such as "Time, 07:00".
    const std::pair score(found.size(), lines[at].words);
    if (found.size() >= 2 && score > best_score) {
      best = at;
      best_score = score;
    }
  }
  return best;
}

std::size_t first_full_row(const Lines& lines) {
  const int values = usual(lines, [](const Line& line) { return line.values; });
  const int width = usual(lines, width_of);
  const int words = usual(lines, [](const Line& line) { return line.words; });
  // An export's details, such as "Samples, 1, 1", start with a word where its rows have none.
  const auto is_full = [&](const Line& line) {
    return 2 * line.values > values && width_of(line) >= width &&
           (words > 0 || content_of(bare(line.fields.front())) != Content::words);
  };
  return std::ranges::find_if(lines, is_full) - lines.begin();
}

// Names differ from each other more than the units below them, or the groups above them.
std::optional<std::size_t> header_by_shape(const Lines& lines) {
  const int width = usual(lines, width_of);
  const std::size_t end = first_full_row(lines);
  std::optional<std::size_t> best;
  std::pair<bool, std::size_t> best_score(false, 0);
  for (std::size_t at = 0; at < end; ++at) {
    const Line& line = lines[at];
    std::set<std::string_view> names(line.fields.begin(), line.fields.end());
    names.erase("");
    const bool fits = width_of(line) - (line.fields.front() == "#" ? 1 : 0) == width;
    const std::pair score(fits, names.size());
    if (2 * line.words > width && line.words > line.values && score > best_score) {
      best = at;
      best_score = score;
    }
  }
  return best;
}

std::vector<std::string> names_in(const Fields& fields) {
  std::vector<std::string> names;
  for (const std::string_view field : fields) names.push_back(replaced(bare(field), "\"\"", "\""));
  if (!names.empty() && names[0].size() > 1 && names[0].starts_with('#')) {
    names[0] = std::string(trim(std::string_view(names[0]).substr(1)));
  }
  return names;
}

// Between spaces nothing marks a missing cell, so names and cells must pair off exactly.
void pair_spaced_names(CsvLayout& layout, std::string_view header, std::string_view rows) {
  header = trim(header);
  if (header.starts_with('#')) header.remove_prefix(1);
  Fields words;
  split_line(header, {' '}, words);
  const std::string tabbed = replaced(header, "  ", "\t");
  Fields phrases;
  split_line(tabbed, {'\t'}, phrases);
  std::erase_if(phrases, [](std::string_view phrase) { return trim(phrase).empty(); });
  for (const bool keeps_stamps : {false, true}) {
    const int width = usual(split_lines(rows, {' ', keeps_stamps}), width_of);
    for (const Fields* names : {&words, &phrases}) {
      if (std::ssize(*names) != width) continue;
      layout.separator.keeps_stamps = keeps_stamps;
      layout.width = width;
      layout.header = names_in(*names);
      return;
    }
  }
}

std::vector<Content> contents_of(std::span<const Line> rows, std::size_t columns) {
  std::vector<Content> contents(columns);
  for (std::size_t column = 0; column < columns; ++column) {
    std::map<Content, int> cells;
    for (const Line& line : rows) {
      if (column < line.fields.size()) ++cells[content_of(bare(line.fields[column]))];
    }
    cells[Content::nothing] = 0;
    contents[column] =
        std::ranges::max_element(cells, {}, [](const auto& item) { return item.second; })->first;
  }
  return contents;
}

void require_names_fit(const CsvLayout& layout, std::span<const Line> rows,
                       const std::string& file) {
  const int filled = usual(rows, [](const Line& line) {
    int width = width_of(line);
    while (bare(line.fields[width - 1]).empty()) --width;
    return width;
  });
  const auto names = std::ssize(layout.header);
  if (layout.separator.mark == ' ' ? names == layout.width : names >= filled) return;
  throw InputError(
      "{}: the header has {} names, but the rows have {} cells. Name every column, and put "
      "quotes around any cell that holds the separator '{}'.",
      file, names, layout.width, layout.separator.mark);
}

}  // namespace

std::size_t split_line(std::string_view text, Separator separator, Fields& fields) {
  const bool spaced = separator.mark == ' ';
  const auto is_mark = [&](char c) { return spaced ? is_blank(c) : c == separator.mark; };
  const auto at_end = [&](std::size_t at) {
    return at == text.size() || text[at] == '\n' || text[at] == '\r';
  };
  fields.clear();
  for (std::size_t at = 0;; ++at) {
    while (at < text.size() && (spaced ? is_blank(text[at]) : text[at] == ' ')) ++at;
    const std::size_t begin = at;
    at = end_of_quotes(text, at);
    while (!at_end(at) && !is_mark(text[at])) ++at;
    const std::string_view field = text.substr(begin, at - begin);
    if (separator.keeps_stamps && !fields.empty() && field.find(':') != kNowhere &&
        parse_stamp(fields.back())) {
      fields.back() = std::string_view(fields.back().begin(), field.end());
    } else if (!spaced || !field.empty()) {
      fields.push_back(field);
    }
    if (at_end(at)) return std::min(at + 1, text.size());
  }
}

CsvLayout find_layout(std::string_view head, std::span<const std::string> wanted,
                      const std::string& file) {
  CsvLayout layout{.separator = {find_separator(head)}};
  const Lines lines = split_lines(head, layout.separator);
  if (lines.empty()) throw InputError("{}: the file is empty. Export the log again.", file);
  for (const Line& line : lines) require_within(file, width_of(line), "columns", kMostColumns);
  std::optional<std::size_t> header = header_by_names(lines, wanted);
  if (!header) header = header_by_shape(lines);
  std::size_t first = header ? *header + 1 : first_full_row(lines);
  if (header) {
    while (first < lines.size() && lines[first].values == 0) ++first;
    // A row of units may hold a "1".
    if (first + 1 < lines.size() && lines[first].digits == lines[first].values &&
        lines[first].words > lines[first].values && lines[first + 1].words == 0) {
      ++first;
    }
  }
  if (first == lines.size()) {
    throw InputError("{}: found no rows of numbers. Give a table with one row a time step.", file);
  }
  const auto rows = std::span(lines).subspan(first);
  layout.width = usual(rows, width_of);
  layout.first_row = rows.front().begin;
  while (head[layout.first_row] == ' ') ++layout.first_row;
  if (header) {
    const Line& line = lines[*header];
    layout.header = names_in(line.fields);
    if (layout.separator.mark == ' ') {
      pair_spaced_names(layout, head.substr(line.begin, line.end - line.begin),
                        head.substr(layout.first_row));
    }
    require_names_fit(layout, rows, file);
    if (first > *header + 1 && width_of(lines[first - 1]) == std::ssize(layout.header)) {
      layout.units = names_in(lines[first - 1].fields);
    }
  }
  layout.header.resize(std::max<std::size_t>(layout.header.size(), layout.width));
  layout.contents =
      layout.separator.keeps_stamps
          ? contents_of(split_lines(head.substr(layout.first_row), layout.separator), layout.width)
          : contents_of(rows, layout.header.size());
  const auto hashed = [](const Line& line) { return line.fields.front().starts_with('#'); };
  layout.hash_comments = 2 * std::ranges::count_if(rows, hashed) <= std::ssize(rows);
  return layout;
}

}  // namespace inlier::data
