#pragma once

#include <span>
#include <vector>

namespace inlier {

double mean(std::span<const double> values);
/// The sample standard deviation; 0 for fewer than two values.
double deviation(std::span<const double> values);
/// Interpolated between neighbours, as NumPy's default is. `values` is not empty.
double quantile(std::vector<double> values, double share);

}  // namespace inlier
