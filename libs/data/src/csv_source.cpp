#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>
#include <iconv.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <memory>
#include <utility>

#include "csv_layout.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "limits.hpp"
#include "source.hpp"
#include "text.hpp"
#include "text_columns.hpp"

namespace inlier::data {
namespace {

constexpr std::int64_t kBlockBytes = 256 << 10;  // Its cells stay in the cache.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// UTF-8 text, in a file or else in memory.
struct Text {
  std::string file;
  std::shared_ptr<const std::string> converted;

  [[nodiscard]] std::int64_t size() const {
    return static_cast<std::int64_t>(converted ? converted->size()
                                               : std::filesystem::file_size(file));
  }

  // Appends up to `bytes` from `at` on to `to`, and moves `at`. Returns whether it got them all.
  bool read(std::int64_t& at, std::int64_t bytes, std::string& to) const {
    const std::int64_t before = std::ssize(to);
    if (converted) {
      to.append(*converted, at, bytes);
    } else {
      std::ifstream in(file, std::ios::binary);
      to.resize(before + bytes);
      in.seekg(at).read(to.data() + before, bytes);
      if (in.bad()) throw Error("{}: reading failed part of the way through.", file);
      to.resize(before + in.gcount());
    }
    at += std::ssize(to) - before;
    return std::ssize(to) == before + bytes;
  }
};

std::string in_utf8(const std::filesystem::path& path, const std::string& encoding) {
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  require_within(path.string(), size, "bytes in another encoding", kMostUnpackedBytes);
  std::string bytes = read_file(path);
  std::string text(3 * bytes.size(), '\0');  // No encoding grows by more.
  iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError(
        R"(data.encoding: '{}' is unknown. Write one like "windows-1252" or "utf-16".)",
        shown(encoding));
  }
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  if (unread > 0) {
    throw InputError("{}: byte {} is not {}. Correct data.encoding.", path.string(),
                     bytes.size() - unread + 1, shown(encoding));
  }
  return text.substr(0, text.size() - room);
}

[[noreturn]] void refuse_long_line(const std::string& file) {
  throw InputError("{}: a line is past the limit of 16 MiB. Check its line ends and quotes.", file);
}

// Enough whole lines to tell the layout from.
std::string read_head(const Text& text) {
  constexpr std::int64_t kLeastLineEnds = 40;
  const std::string& file = text.file;
  std::string head;
  bool more = true;
  const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
  for (std::int64_t at = 0; more && at <= 2 * kMostLineBytes &&
                            std::ranges::count_if(head, is_line_end) < kLeastLineEnds;) {
    more = text.read(at, std::max(kBlockBytes / 4, at), head);
  }
  if (std::string_view(head).substr(0, 64).find('\0') != std::string_view::npos) {
    throw InputError(
        R"({}: this is not UTF-8 text. Name its encoding in data.encoding, as "utf-16", or save )"
        "it as CSV.",
        file);
  }
  for (auto line = head.begin(); line != head.end();) {
    const auto end = std::find_if(line, head.end(), is_line_end);
    if (end - line > kMostLineBytes) refuse_long_line(file);
    line = end == head.end() ? end : end + 1;
  }
  if (more) head.resize(head.find_last_of("\r\n") + 1);
  // Spaces in its place keep every later byte where it is.
  if (head.starts_with(kByteOrderMark)) std::fill_n(head.begin(), kByteOrderMark.size(), ' ');
  return head;
}

bool is_summary(std::string_view first_cell) {
  first_cell = bare(first_cell);
  if (first_cell.empty() || !is_letter(first_cell.front()) || first_cell.size() > 12) return false;
  std::string word = lower_case(first_cell);
  if (word.ends_with(':')) word.pop_back();
  return word == "total" || word == "totals" || word == "grand total" || word == "sum" ||
         word == "mean" || word == "average";
}

// A spreadsheet's errors, such as #N/A and ####, are cells.
bool is_commented(std::string_view first_cell) {
  first_cell = trim(first_cell);
  if (!first_cell.starts_with('#')) return false;
  return first_cell.size() == 1 || first_cell.find(' ') != std::string_view::npos ||
         !(is_letter(first_cell[1]) || first_cell.ends_with('#'));
}

// Reads the rows below the header in blocks, so that memory holds only the used columns.
class RowReader {
 public:
  RowReader(const Source& source, const CsvLayout& layout, std::span<const Request> requests)
      : source_(source), layout_(layout), requests_(requests) {
    for (const Request& request : requests) columns_.emplace_back(request.kind);
  }

  Cells read(const Text& whole, const std::optional<std::string>& decimal) && {
    const auto bytes = static_cast<double>(whole.size());
    auto at = static_cast<std::int64_t>(layout_.first_row);
    std::string text;
    bool more = true;
    for (std::int64_t block = 1; more; ++block) {
      if (std::ssize(text) > kMostLineBytes) refuse_long_line(source_.file);
      more = whole.read(at, std::max(kBlockBytes, std::ssize(text)), text);
      text.erase(0, parse(text, /*last=*/false));
      // The first rows are often the shortest, so the estimate waits for a few blocks.
      if (block % 64 == 4 && more) make_room(bytes / static_cast<double>(at));
    }
    if (trim(text).find_first_of("\r\n") != std::string_view::npos) refuse_open_quote();
    parse(text, /*last=*/true);

    Cells cells{.flaws = std::move(flaws_)};
    const std::optional<Mark> mark = decimal_mark(columns_, decimal);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string place = source_.file + ", " + source_.describe(requests_[i].column);
      cells.columns.push_back(std::move(columns_[i]).finish(mark, place, cells.notes));
    }
    return cells;
  }

 private:
  void make_room(double whole_to_read) {
    const auto rows = static_cast<std::int64_t>(static_cast<double>(flaws_.size()) * whole_to_read);
    require_room(source_.file, rows, std::ssize(columns_));
    if (std::cmp_less(rows, flaws_.capacity())) return;
    flaws_.reserve(rows + rows / 16);
    for (TextColumn& column : columns_) column.reserve(rows + rows / 16);
  }

  [[noreturn]] void refuse_open_quote() const {
    throw InputError("{}, row {}: a quote opens and is not closed. Remove it.", source_.file,
                     flaws_.size() + 1);
  }

  // Returns the bytes used. Arrow hands back the lines that do not have the usual width.
  std::size_t parse(std::string_view text, bool last) {
    std::vector<std::pair<std::int64_t, std::string_view>> odd_lines;
    auto options = arrow::csv::ParseOptions::Defaults();
    // Arrow has no runs of spaces: with a separator that never occurs, it hands back every line.
    options.delimiter = layout_.separator.mark == ' ' ? '\x1f' : layout_.separator.mark;
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      odd_lines.emplace_back(row.number - 1 - std::ssize(odd_lines), row.text);
      return arrow::csv::InvalidRowResult::Skip;
    };
    const int width = layout_.width;
    arrow::csv::BlockParser parser(options, width, /*first_row=*/1,
                                   std::numeric_limits<std::int32_t>::max());
    std::uint32_t used = 0;
    arrow::Status status = last ? parser.ParseFinal(text, &used) : parser.Parse(text, &used);
    const std::int64_t rows = status.ok() ? parser.num_rows() : 0;
    cells_.resize(rows * width);
    for (int column = 0; column < width && status.ok() && rows > 0; ++column) {
      std::int64_t row = 0;
      status = parser.VisitColumn(column, [&](const std::uint8_t* data, std::uint32_t size, bool) {
        cells_[width * row++ + column] = {reinterpret_cast<const char*>(data), size};
        return arrow::Status::OK();
      });
    }
    if (!status.ok()) throw InputError("{}: {}.", source_.file, shown(status.message()));
    auto odd = odd_lines.begin();
    for (std::int64_t row = 0; row <= rows; ++row) {
      for (; odd != odd_lines.end() && odd->first == row; ++odd) add_odd_line(odd->second);
      if (row < rows) add_row(std::span(cells_).subspan(row * width, width));
    }
    return used;
  }

  void add_odd_line(std::string_view line) {
    if (line.starts_with("```")) return;
    if (layout_.hash_comments && trim(line).starts_with('#')) {
      split_line(trim(line).substr(1), layout_.separator, fields_);
      if (std::ssize(fields_) == layout_.width) add_comment(fields_);
      return;
    }
    if (std::ranges::count(line, '\n') > 1) refuse_open_quote();
    split_line(line, layout_.separator, fields_);
    while (fields_.size() > layout_.header.size() && bare(fields_.back()).empty()) {
      fields_.pop_back();
    }
    // A short row has lost a cell, and nothing says which. It may lack a trailing separator.
    const bool trailing = layout_.header.back().empty() && !layout_.header.front().empty();
    const bool fits = std::ssize(fields_) >= layout_.width - (trailing ? 1 : 0) &&
                      fields_.size() <= layout_.header.size();
    add_row(fields_, fits ? Flaw::none : Flaw::malformed);
  }

  // A row that was commented out leaves a hole in the log; a remark does not.
  void add_comment(std::span<const std::string_view> row) {
    const auto is_number = [](std::string_view cell) {
      return parse_number(bare(cell)).has_value();
    };
    if (std::ranges::any_of(row.subspan(1), is_number)) add_cells(row, Flaw::commented);
  }

  void add_row(std::span<const std::string_view> row, Flaw flaw = Flaw::none) {
    if (std::ranges::all_of(row, [](std::string_view cell) { return bare(cell).empty(); })) return;
    if (layout_.hash_comments && is_commented(row.front())) {
      add_comment(row);
    } else {
      add_cells(row, is_summary(row.front()) ? Flaw::summary : flaw);
    }
  }

  void add_cells(std::span<const std::string_view> row, Flaw flaw) {
    flaws_.push_back(flaw);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const int column = requests_[i].column;
      columns_[i].add(flaw == Flaw::none && column < std::ssize(row) ? row[column] : "");
    }
  }

  const Source& source_;
  const CsvLayout& layout_;
  std::span<const Request> requests_;
  std::vector<TextColumn> columns_;
  std::vector<Flaw> flaws_;
  Fields cells_;
  Fields fields_;
};

std::vector<std::string> headers_named(const DataOptions& options) {
  std::vector<std::optional<ColumnName>> columns = {options.time, options.episode, options.tag,
                                                    options.value};
  for (const VariableOptions& variable : options.variables()) columns.emplace_back(variable.column);
  std::vector<std::string> headers;
  for (const std::optional<ColumnName>& column : columns) {
    if (column && column->index() == 0) headers.push_back(std::get<std::string>(*column));
  }
  return headers;
}

Source table_in(const Text& text, const DataOptions& options) {
  const CsvLayout layout = find_layout(read_head(text), headers_named(options), text.file);
  Source source{.file = text.file,
                .header = layout.header,
                .contents = layout.contents,
                .units = layout.units,
                .text = true};
  source.read = [source, text, layout, decimal = options.decimal](auto requests) {
    return RowReader(source, layout, requests).read(text, decimal);
  };
  return source;
}

}  // namespace

Source open_csv(const std::filesystem::path& path, const DataOptions& options) {
  if (options.encoding) return open_text(path.string(), in_utf8(path, *options.encoding), options);
  return table_in({path.string()}, options);
}

Source open_text(const std::string& file, std::string text, const DataOptions& options) {
  return table_in({file, std::make_shared<const std::string>(std::move(text))}, options);
}

}  // namespace inlier::data
