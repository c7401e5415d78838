#include "inlier/report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace inlier::report {

std::string as_text(const Table& table) {
  std::vector<std::vector<std::string>> rows = table.rows;
  rows.insert(rows.begin(), table.header);
  std::vector<std::size_t> widths(table.header.size());
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j)
      widths.at(j) = std::max(widths.at(j), row[j].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      text += j == 0 ? fmt::format("{:<{}}", row[j], widths[j])
                     : fmt::format("  {:>{}}", row[j], widths[j]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace inlier::report
