#include "episodes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {

Source episodic_source(std::string file, std::vector<std::string> names) {
  names.insert(names.end(), {"episode", "terminal"});
  std::vector<Content> contents(names.size(), Content::numbers);
  return {.file = std::move(file),
          .header = std::move(names),
          .contents = std::move(contents),
          .episodic = true};
}

void append_episode(Cells& cells, const Source& source, std::span<const Request> requests,
                    std::int64_t rows, bool terminated,
                    const std::function<std::vector<double>(int column)>& values) {
  if (rows <= 0) return;
  const std::int64_t first = std::ssize(cells.flaws);
  if (std::cmp_greater(first + rows, cells.flaws.capacity())) {
    require_room(source.file, first + rows, std::ssize(requests));
  }
  cells.flaws.resize(first + rows);
  const auto named = std::ssize(source.header) - 2;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    Bulk<double>& column = cells.columns[i].values;
    if (requests[i].column < named) {
      const std::vector<double> more = values(requests[i].column);
      column.insert(column.end(), more.begin(), more.end());
      column.resize(first + rows, NAN);
    } else if (requests[i].column == named) {
      column.resize(first + rows, static_cast<double>(first));
    } else {
      column.resize(first + rows, 0);
      column.back() = terminated ? 1 : 0;
    }
  }
}

std::vector<std::string> numbered(std::vector<std::string> names, std::string_view prefix) {
  std::erase_if(names, [&](std::string_view name) {
    return name == prefix || !name.starts_with(prefix) ||
           !std::ranges::all_of(name.substr(prefix.size()), is_digit);
  });
  std::ranges::sort(names, {}, [](std::string_view name) { return std::pair(name.size(), name); });
  return names;
}

}  // namespace inlier::data
