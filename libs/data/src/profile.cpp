#include <algorithm>
#include <cmath>

#include "excitation.hpp"
#include "inlier/core/statistics.hpp"

namespace inlier::data {
namespace {

constexpr std::int64_t kSampledRows = 20'000;
constexpr int kLevelsOfRounding = 5;  // Fewer are settings of a switch, and not rounded values.

// The step of which most gaps between levels are multiples; 0 if there is none.
double quantum_of(const std::vector<double>& gaps) {
  for (const double share : {0.5, 0.1}) {
    const double step = quantile(gaps, share);
    const auto fits = std::ranges::count_if(gaps, [&](double gap) {
      return gap > step / 2 && std::abs(std::remainder(gap, step)) < 0.15 * step;
    });
    if (3 * fits >= 2 * std::ssize(gaps)) return step;
  }
  return 0;
}

void add_levels(Profile& profile, std::vector<double> values) {
  profile.usual_low = quantile(values, 0.005);
  profile.usual_high = quantile(values, 0.995);
  std::ranges::sort(values);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1]) gaps.push_back(values[i] - values[i - 1]);
  }
  profile.levels = static_cast<int>(gaps.size()) + 1;
  if (profile.levels >= kLevelsOfRounding) profile.quantum = quantum_of(gaps);
}

}  // namespace

std::vector<Profile> profile_columns(const Dataset& data) {
  const Part all = whole(data);
  const Spec spec = standardised_on(data, all);
  std::vector<Profile> profiles(spec.width());
  std::vector<Variable> variables(spec.width());
  for (int column = 0; column < spec.width(); ++column) {
    variables[column] = spec.column(column);
    profiles[column].low = profiles[column].high = data.rows(0, column);
  }
  for (const Episode& episode : data.episodes) {
    for (std::int64_t row = episode.begin; row < episode.end; ++row) {
      const std::int64_t before = std::max(episode.begin, row - 1);
      for (int column = 0; column < std::ssize(profiles); ++column) {
        Profile& profile = profiles[column];
        const float value = data.rows(row, column);
        double move = static_cast<double>(value) - data.rows(before, column);
        if (variables[column].angle) move = wrap_angle(move);
        profile.low = std::min(profile.low, value);
        profile.high = std::max(profile.high, value);
        profile.moves += move != 0 ? 1 : 0;
        profile.sharp_moves += 4 * std::abs(move) > variables[column].deviation ? 1 : 0;
        profile.move_deviation += move * move;
        profile.largest_move = std::max(profile.largest_move, std::abs(move));
      }
    }
  }
  const std::vector<std::int64_t> rows = thinned(Anchors(all, 1, 0), kSampledRows);
  const Matrix sample = data.rows(rows, Eigen::placeholders::all);
  for (int column = 0; column < spec.width(); ++column) {
    Profile& profile = profiles[column];
    profile.deviation = profile.high > profile.low ? variables[column].deviation : 0;
    profile.move_deviation =
        std::sqrt(profile.move_deviation / static_cast<double>(data.transitions()));
    add_levels(profile, {sample.col(column).begin(), sample.col(column).end()});
  }
  return profiles;
}

}  // namespace inlier::data
