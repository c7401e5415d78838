#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "source.hpp"

namespace inlier::data {

using Fields = std::vector<std::string_view>;

/// What divides the cells of a line.
struct Separator {
  char mark = ',';            ///< A space stands for any run of spaces and tabs.
  bool keeps_stamps = false;  ///< Between spaces, a date and the clock after it are one cell.
};

/// Splits the first line of `text` into `fields`, which keep their quotes, and returns its length
/// with the line end. A line end within quotes does not count.
std::size_t split_line(std::string_view text, Separator separator, Fields& fields);

/// Where the table lies in a text file.
struct CsvLayout {
  Separator separator;
  std::vector<std::string> header;  ///< One for each column; empty names where the file has none.
  int width = 0;                    ///< Cells in a usual row.
  std::size_t first_row = 0;        ///< In bytes.
  std::vector<std::string> units;   ///< The last line between the header and the rows, if any.
  std::vector<Content> contents;
  bool hash_comments = true;  ///< Otherwise rows start with '#', as in the label "#12".
};

/// Finds the table in `head`, the first whole lines of `file`. The header is the line that holds
/// most of the `wanted` names, or else the fullest line of text above the numbers.
CsvLayout find_layout(std::string_view head, std::span<const std::string> wanted,
                      const std::string& file);

}  // namespace inlier::data
