#pragma once

#include <cstdint>

#include "inlier/report/chart.hpp"

namespace inlier::report {

/// Steps in the unit that suits their span: seconds to days, or steps where the logs have no time.
struct Clock {
  /// `interval` is in seconds, or 0.
  Clock(double interval, std::int64_t steps);

  [[nodiscard]] Chart::Values times(std::int64_t rows) const;

  Axis axis{.label = "steps", .ticks = Ticks::whole};
  double step = 1;
};

}  // namespace inlier::report
