#include "table.hpp"

#include <algorithm>
#include <numeric>

namespace inlier::data {
namespace {

template <class Values>
void take_from(Values& column, const std::vector<std::int64_t>& rows) {
  if (column.empty()) return;
  Values taken(rows.size());
  std::ranges::transform(rows, taken.begin(), [&](std::int64_t row) { return column[row]; });
  column = std::move(taken);
}

}  // namespace

bool Table::same_values(std::int64_t a, std::int64_t b) const {
  return std::ranges::all_of(series, [&](const auto& item) {
    const double first = item.second[a].value;
    const double second = item.second[b].value;
    return first == second || (std::isnan(first) && std::isnan(second));
  });
}

void Table::take(const std::vector<std::int64_t>& rows) {
  for (auto& [index, samples] : series) take_from(samples, rows);
  for (auto* column : {&time, &episode, &terminal}) take_from(*column, rows);
  take_from(flaws, rows);
}

void Table::sort_by_time() {
  const auto key = [](double seconds) { return std::isnan(seconds) ? -HUGE_VAL : seconds; };
  if (std::ranges::is_sorted(time, {}, key)) return;
  std::vector<std::int64_t> order(rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return key(time[row]); });
  take(order);
}

}  // namespace inlier::data
