#include "past.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr int kLongestReach = 128;
constexpr int kMostTerms = 400;
constexpr int kRowsPerTerm = 8;
constexpr double kMostProducts = 1e9;

// As far as leaves half of the rows.
int reach_for(const Dataset& data) {
  const auto rows_left = [&](int reach) {
    std::int64_t count = 0;
    for (const Episode& episode : data.episodes)
      count += std::max<std::int64_t>(episode.end - episode.begin - 2 * reach, 0);
    return count;
  };
  int reach = kLongestReach;
  while (reach > 2 && 2 * rows_left(reach) < data.transitions()) reach /= 2;
  return reach;
}

}  // namespace

Past::Past(const Dataset& data) : reach(reach_for(data)) {
  const Spec& spec = data.spec;
  for (int column = 0; column < spec.width(); ++column) {
    // A set-point moves the controller and never the plant, so its steps stay unexplained.
    if (column >= spec.measured_size() && column < spec.state_size()) continue;
    for (int first = column < spec.state_size() ? 0 : 1; first <= reach;) {
      const int last = std::min(first + std::max(1, first / 3), reach + 1);
      blocks.push_back({column, first, last});
      // No action moves a disturbance, so its future may explain away its share of the noise.
      if (first > 0 && column >= spec.observation_size() && column < spec.measured_size())
        blocks.push_back({column, 1 - last, 1 - first});
      first = last;
    }
  }
  const auto size = std::ssize(blocks) + 1;
  rows = thinned(
      Anchors(whole(data), reach + 1, reach),
      std::min<std::int64_t>(40'000, static_cast<std::int64_t>(kMostProducts) / (size * size)));
  if (size > kMostTerms || std::ssize(rows) < kRowsPerTerm * size) rows.clear();
  terms.setOnes(std::ssize(rows), size);
  for (Eigen::Index j = 0; j + 1 < size && !rows.empty(); ++j) {
    const auto [column, first, last] = blocks[j];
    const double origin = data.rows(rows.front(), column);
    for (Eigen::Index i = 0; i < terms.rows(); ++i) {
      double sum = 0;
      for (int back = first; back < last; ++back) sum += data.rows(rows[i] - back, column);
      terms(i, j) = sum / (last - first) - origin;
    }
  }
}

}  // namespace inlier
