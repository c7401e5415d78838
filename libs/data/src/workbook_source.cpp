// An .xlsx file is XML in a zip archive (ECMA-376). Its sheet becomes CSV text, so that titles,
// units and words are read as in any other table.

#include <zip.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <memory>
#include <pugixml.hpp>

#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "source.hpp"
#include "text.hpp"
#include "times.hpp"

namespace inlier::data {
namespace {

using Node = pugi::xml_node;

// Some writers put a namespace before every name.
bool is_named(const char* whole, std::string_view name) {
  const std::string_view text = whole;
  return text.substr(text.find(':') + 1) == name;
}

std::vector<Node> children(Node parent, std::string_view name) {
  std::vector<Node> found;
  for (const Node node : parent) {
    if (is_named(node.name(), name)) found.push_back(node);
  }
  return found;
}

Node child(Node parent, std::string_view name) {
  return parent.find_child([&](Node node) { return is_named(node.name(), name); });
}

// A string is one piece, or runs in several fonts.
std::string string_in(Node node) {
  std::string text = child(node, "t").child_value();
  for (const Node run : children(node, "r")) text += child(run, "t").child_value();
  return text;
}

// What a number format shows: numbers, dates, clocks or stamps.
Content shown_by(int format, std::string_view code) {
  if (format >= 14 && format <= 17) return Content::dates;
  if ((format >= 18 && format <= 21) || (format >= 45 && format <= 47)) return Content::clocks;
  if (format == 22) return Content::stamps;
  std::string letters;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '"' || code[at] == '[') {
      at = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
    } else if (code[at] == '\\' || code[at] == '_') {
      ++at;
    } else {
      letters += code[at];
    }
  }
  const bool date = letters.find_first_of("dDyY") != std::string::npos;
  const bool clock = letters.find_first_of("hHsS") != std::string::npos;
  return date ? (clock ? Content::stamps : Content::dates)
              : (clock ? Content::clocks : Content::numbers);
}

class Workbook {
 public:
  explicit Workbook(std::string file)
      : file_(std::move(file)),
        archive_(::zip_open(file_.c_str(), ZIP_RDONLY, nullptr), ::zip_discard) {
    if (!archive_) refuse("this workbook or zip archive is cut short");
    book_ = part("xl/workbook.xml");
    if (!book_.document_element()) {
      throw InputError(
          "{}: this is a zip archive, such as .zip, .npz, .ods or .xlsb, and no .xlsx workbook. "
          "Unpack or save it as CSV.",
          file_);
    }
    if (child(book_.document_element(), "workbookPr").attribute("date1904").as_bool()) {
      days_to_1970_ -= 1462;
    }
    const pugi::xml_document strings = part("xl/sharedStrings.xml");
    for (const Node item : children(strings.document_element(), "si")) {
      strings_.push_back(string_in(item));
    }
    read_styles();
  }

  // For messages. A cover sheet may stand before the data, so a choice among several is named.
  [[nodiscard]] std::string label(const std::optional<std::string>& name) const {
    std::vector<std::string> visible;
    for (const Node sheet : sheets()) {
      if (!is_hidden(sheet)) visible.emplace_back(sheet.attribute("name").value());
    }
    if (name || visible.size() < 2) return file_;
    return fmt::format("{}, sheet '{}' (the first of {}; data.sheet chooses another)", file_,
                       shown(visible.front()), visible.size());
  }

  // The sheet called `name`, or else the first that is not hidden.
  [[nodiscard]] std::string as_csv(const std::optional<std::string>& name) const {
    const pugi::xml_document sheet = part(path_of(name));
    std::vector<std::vector<std::string>> rows;
    std::size_t width = 0;
    for (const Node row : children(child(sheet.document_element(), "sheetData"), "row")) {
      rows.push_back(cells_of(row));
      width = std::max(width, rows.back().size());
      require_within(file_, std::ssize(rows) * static_cast<std::int64_t>(width), "cells",
                     kMostCellsInASheet);
    }
    std::string text;
    for (std::vector<std::string>& row : rows) {
      row.resize(width);
      for (const std::string& cell : row) text.append(cell).push_back(',');
      if (width > 0) text.back() = '\n';
      require_within(file_, std::ssize(text), "bytes of text", kMostUnpackedBytes);
    }
    return text;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("{}: cannot read it: {}. Export it again.", file_, cause);
  }

  // Empty if the archive has no such part.
  [[nodiscard]] pugi::xml_document part(const std::string& path) const {
    pugi::xml_document document;
    zip_stat_t entry;
    if (::zip_stat(archive_.get(), path.c_str(), ZIP_FL_NOCASE, &entry) != 0) return document;
    const auto size = static_cast<std::int64_t>(std::min<zip_uint64_t>(entry.size, 1ULL << 62));
    require_within(file_, size, "unpacked bytes", kMostUnpackedBytes);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> in(
        ::zip_fopen_index(archive_.get(), entry.index, 0), ::zip_fclose);
    std::string bytes;
    std::string block(1 << 16, '\0');
    zip_int64_t count = -1;
    while (in && std::ssize(bytes) <= size &&
           (count = ::zip_fread(in.get(), block.data(), block.size())) > 0) {
      bytes.append(block, 0, count);
    }
    if (count != 0 || !document.load_buffer(bytes.data(), bytes.size())) {
      refuse(fmt::format("the workbook's {} is damaged", shown(path)));
    }
    return document;
  }

  void read_styles() {
    const pugi::xml_document styles = part("xl/styles.xml");
    std::map<int, std::string> codes;
    for (const Node format : children(child(styles.document_element(), "numFmts"), "numFmt")) {
      codes[format.attribute("numFmtId").as_int()] = format.attribute("formatCode").value();
    }
    for (const Node style : children(child(styles.document_element(), "cellXfs"), "xf")) {
      const int format = style.attribute("numFmtId").as_int();
      styles_.push_back(shown_by(format, codes[format]));
    }
  }

  [[nodiscard]] std::vector<Node> sheets() const {
    return children(child(book_.document_element(), "sheets"), "sheet");
  }

  static bool is_hidden(Node sheet) {
    return sheet.attribute("state").as_string("visible") != std::string("visible");
  }

  [[nodiscard]] std::string path_of(const std::optional<std::string>& wanted) const {
    std::vector<std::string> names;
    const pugi::xml_document links = part("xl/_rels/workbook.xml.rels");
    for (const Node sheet : sheets()) {
      names.emplace_back(sheet.attribute("name").value());
      if (wanted ? folded(*wanted) != folded(names.back()) : is_hidden(sheet)) continue;
      const auto id = sheet.find_attribute([](auto item) { return is_named(item.name(), "id"); });
      const Node link = links.document_element().find_child_by_attribute("Id", id.value());
      const std::string target = link.attribute("Target").value();
      return target.starts_with('/') ? target.substr(1) : "xl/" + target;
    }
    if (!wanted) refuse("the workbook has no sheet");
    throw InputError("data.sheet: {} has no sheet '{}'. {}", file_, shown(*wanted),
                     suggest(*wanted, names));
  }

  // A cell with no reference, such as C7, follows the one before.
  [[nodiscard]] std::vector<std::string> cells_of(Node row) const {
    std::vector<std::string> cells;
    for (const Node cell : children(row, "c")) {
      std::int64_t column = 0;
      for (const char* c = cell.attribute("r").value(); *c >= 'A' && *c <= 'Z'; ++c) {
        require_within(file_, column = 26 * column + (*c - 'A' + 1), "columns", kMostColumns);
      }
      if (column > std::ssize(cells)) cells.resize(column - 1);
      cells.push_back(text_of(cell));
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  }

  [[nodiscard]] std::string text_of(Node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = child(cell, "v").text();
    const std::size_t style = cell.attribute("s").as_uint();
    if (type == "n" && !value.empty() && style < styles_.size() &&
        styles_[style] != Content::numbers) {
      return time_of(value.as_double(), styles_[style]);
    }
    std::string text = type == "inlineStr" ? string_in(child(cell, "is")) : value.get();
    if (type == "s") {
      if (value.as_uint() >= strings_.size()) refuse("a cell's text is missing");
      text = strings_[value.as_uint()];
    }
    std::ranges::replace_if(text, is_space, ' ');
    if (text.find_first_of(",\"") == std::string::npos) return text;
    return '"' + replaced(text, "\"", "\"\"") + '"';
  }

  [[nodiscard]] std::string time_of(double days, Content format) const {
    if (!(days >= 0 && days < 1e6)) return "#NUM!";
    const std::int64_t milliseconds = std::llround(days * kDay * 1000);
    const std::int64_t seconds = milliseconds / 1000;
    const auto day = static_cast<std::int64_t>(kDay);
    // A format may show only the clock of a whole date, or only its date.
    const bool dated = format != Content::clocks || days > 1000;
    const std::int64_t clock = dated ? seconds % day : seconds;
    std::string text = fmt::format("{:02}:{:02}:{:02}.{:03}", clock / 3600, clock / 60 % 60,
                                   clock % 60, milliseconds % 1000);
    if (!dated) return text;
    const std::chrono::year_month_day date(
        std::chrono::sys_days(std::chrono::days(seconds / day - days_to_1970_)));
    const bool midnight = format == Content::dates && milliseconds % (1000 * day) == 0;
    return fmt::format("{}-{:02}-{:02}{}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                       midnight ? "" : " " + text);
  }

  std::string file_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
  pugi::xml_document book_;
  std::vector<std::string> strings_;
  std::vector<Content> styles_;
  int days_to_1970_ = 25'569;
};

}  // namespace

Source open_workbook(const std::filesystem::path& path, const DataOptions& options) {
  const Workbook book(path.string());
  return open_text(book.label(options.sheet), book.as_csv(options.sheet), options);
}

}  // namespace inlier::data
