#pragma once

#include <string>
#include <vector>

#include "inlier/report/page.hpp"

namespace inlier::python {

/// One setting of a sweep. What could not be computed is not a number.
struct SweepRow {
  std::string label;
  std::vector<double> scores;
  double middle = 0;
  double low = 0;
  double high = 0;
};

/// A page that plots each setting's scores, above the tables of settings and of runs.
std::string sweep_page(const std::string& metric, const std::vector<SweepRow>& rows,
                       const report::Table& settings, const report::Table& runs);

}  // namespace inlier::python
