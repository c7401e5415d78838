#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pendulum_tally.hpp"

namespace inlier {

struct DensityGuidedResults {
  struct Row {
    std::string label;
    std::optional<double> papers_left_share;
    std::vector<PendulumTally> seeds;
  };
  bool quick = false;
  std::vector<Row> rows;
  /// The world model's one-step mean squared error, over theta and omega, by the angle's bin.
  std::array<double, kAngleBins> forecast_errors{};
  double error_inside = 0;  ///< The same within the band, and beyond it.
  double error_outside = 0;
  double flagged_low = 0;  ///< The angles that the paper's threshold flags, in degrees.
  double flagged_high = 0;
};

std::string density_guided_page(const DensityGuidedResults& results);
std::string density_guided_text(const DensityGuidedResults& results);
std::string density_guided_json(const DensityGuidedResults& results);

}  // namespace inlier
