#include "inlier/core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace inlier {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double deviation(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double quantile(std::vector<double> values, double share) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  const double weight = place - std::floor(place);
  if (weight == 0) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), weight);
}

}  // namespace inlier
