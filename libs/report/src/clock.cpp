#include "inlier/report/clock.hpp"

#include <utility>

namespace inlier::report {

Clock::Clock(double interval, std::int64_t steps) {
  if (interval <= 0) return;
  for (const auto& [name, seconds] :
       {std::pair("seconds", 1.0), {"minutes", 60.0}, {"hours", 3600.0}, {"days", 86400.0}}) {
    if (seconds > 1 && interval * static_cast<double>(steps) < 4 * seconds) break;
    axis = {.label = name};
    step = interval / seconds;
  }
}

Chart::Values Clock::times(std::int64_t rows) const {
  Chart::Values values(rows);
  for (std::int64_t row = 0; row < rows; ++row) values[row] = static_cast<double>(row) * step;
  return values;
}

}  // namespace inlier::report
