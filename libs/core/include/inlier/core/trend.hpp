#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inlier {

/// One logged column over the whole log, thinned for drawing.
struct Trend {
  struct Points {
    std::vector<double> x;
    std::vector<double> y;
  };
  struct LeftOut {
    std::string reason;
    std::int64_t rows = 0;
    Points points;  ///< y is NaN where the log holds no number.
  };

  std::string name;
  std::string unit;
  std::string x_unit;  ///< Such as "days" or "rows", from the log's start.
  Points kept;         ///< y is NaN in a gap.
  std::vector<LeftOut> left_out;
};

}  // namespace inlier
