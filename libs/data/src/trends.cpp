#include "trends.hpp"

#include <algorithm>
#include <utility>

#include "times.hpp"

namespace inlier::data {
namespace {

constexpr std::int64_t kBuckets = 1000;  // About one for each pixel.

// The time since the start where it only goes forward, and otherwise the row.
class Abscissa {
 public:
  explicit Abscissa(const Bulk<double>& times) {
    if (times.empty() || !std::ranges::is_sorted(times)) return;
    times_ = &times;
    for (const auto& [name, seconds] :
         {std::pair{"seconds", 1.0}, {"minutes", 60}, {"hours", 3600}, {"days", kDay}}) {
      if (seconds > 1 && times.back() - times.front() < 3 * seconds) break;
      unit = name;
      seconds_ = seconds;
    }
  }

  double operator()(std::int64_t row) const {
    return times_ == nullptr ? static_cast<double>(row + 1)
                             : ((*times_)[row] - times_->front()) / seconds_;
  }

  const char* unit = "rows";

 private:
  const Bulk<double>* times_ = nullptr;
  double seconds_ = 1;
};

void add(Trend::Points& points, double x, double y) {
  points.x.push_back(x);
  points.y.push_back(y);
}

// Of each bucket of rows: its least and greatest kept values, and the first of each fault.
Trend trend_of(const Grid& grid, const Series& series, const Abscissa& x) {
  Trend trend{.x_unit = x.unit};
  std::map<std::string_view, Trend::LeftOut> left_out;
  std::map<std::string_view, std::int64_t> drawn_until;
  const std::int64_t width = grid.rows() / kBuckets + 1;
  for (std::int64_t begin = 0; begin < grid.rows(); begin += width) {
    const std::int64_t end = std::min(grid.rows(), begin + width);
    std::int64_t low = -1;
    std::int64_t high = -1;
    for (std::int64_t row = begin; row < end; ++row) {
      if (series[row].usable() && !grid.excluded[row]) {
        if (low < 0 || series[row].value < series[low].value) low = row;
        if (high < 0 || series[row].value > series[high].value) high = row;
        continue;
      }
      const std::string_view reason =
          grid.excluded[row] ? kExcluded : reason_for(series[row].fault);
      ++left_out[reason].rows;
      if (std::exchange(drawn_until[reason], end) < end)
        add(left_out[reason].points, x(row), series[row].value);
    }
    if (low < 0 || (begin > 0 && x(begin) - x(begin - 1) > (x(grid.rows() - 1) - x(0)) / 100 &&
                    grid.links[begin] != Link::follows)) {
      add(trend.kept, x(begin), NAN);
    }
    if (low < 0) continue;
    add(trend.kept, x(std::min(low, high)), series[std::min(low, high)].value);
    if (low != high) add(trend.kept, x(std::max(low, high)), series[std::max(low, high)].value);
  }
  for (auto& [reason, rows] : left_out) {
    rows.reason = reason;
    trend.left_out.push_back(std::move(rows));
  }
  return trend;
}

}  // namespace

std::vector<Trend> trends_of(const Grid& grid, const Reading& reading) {
  const Abscissa x(grid.time);
  std::vector<Trend> trends;
  for (std::size_t column = 0; column < reading.logs.logged.size(); ++column) {
    Trend& trend = trends.emplace_back(trend_of(grid, grid.columns[column], x));
    trend.name = reading.logs.logged[column].name;
    trend.unit = reading.logs.logged[column].unit;
  }
  return trends;
}

}  // namespace inlier::data
