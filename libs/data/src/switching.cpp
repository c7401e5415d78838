#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "excitation.hpp"
#include "inlier/core/statistics.hpp"

namespace inlier::data {
namespace {

constexpr std::int64_t kMostSwitchingRows = 50'000;
constexpr std::int64_t kSameTime = 30;  // Rows this close share a held action, whatever sets it.

using Pairs = std::vector<std::pair<std::int64_t, std::int64_t>>;

// The rows that follow one level of a two-level action.
struct Sequel {
  std::vector<std::int64_t> switched;
  std::vector<std::int64_t> stayed;
};

// How well "switch once sign * state reaches the threshold" accounts for a sequel. A state at the
// threshold may go either way, because the log may be rounded.
struct Threshold {
  double value = 0;
  double errors = std::numeric_limits<double>::infinity();
  double ties = 0;
};

Threshold fit_threshold(const Matrix& rows, int column, const Sequel& sequel, double sign) {
  std::vector<double> at_switch;
  at_switch.reserve(sequel.switched.size());
  for (const std::int64_t row : sequel.switched) at_switch.push_back(sign * rows(row, column));
  Threshold best;
  for (const double share : {0.0, 0.02, 0.05}) {
    Threshold tried{.value = quantile(at_switch, share), .errors = 0};
    for (const double value : at_switch) {
      tried.errors += value < tried.value ? 1 : 0;
      tried.ties += value == tried.value ? 1 : 0;
    }
    for (const std::int64_t row : sequel.stayed) {
      tried.errors += sign * rows(row, column) > tried.value ? 1 : 0;
      tried.ties += sign * rows(row, column) == tried.value ? 1 : 0;
    }
    if (tried.errors < best.errors) best = tried;
  }
  return best;
}

// Finds, among a sample of the rows, the nearest state from another time.
class Neighbours {
 public:
  Neighbours(const Dataset& data, const std::vector<Profile>& profiles,
             const std::vector<std::int64_t>& rows)
      : values_(data.rows),
        rows_(thinned(rows, std::clamp(200'000 / data.spec.state_size(), 500, 20'000))),
        states_(data.rows(rows_, Eigen::seqN(0, data.spec.state_size()))) {
    for (int column = 0; column < states_.cols(); ++column) {
      const double deviation = profiles[column].deviation;
      scales_.push_back(deviation > 0 ? static_cast<float>(1 / deviation) : 0);
    }
  }

  // Up to 300 of `rows`, each with its neighbour.
  [[nodiscard]] Pairs pair_up(std::vector<std::int64_t> rows) const {
    Rng(0).shuffle(std::span(rows));  // An even spread could fall in step with a cycle.
    rows.resize(std::min<std::size_t>(rows.size(), 300));
    Pairs pairs;
    Eigen::ArrayXf distances(states_.rows());
    for (const std::int64_t row : rows) {
      distances.setZero();
      for (int column = 0; column < states_.cols(); ++column) {
        distances +=
            ((states_.col(column).array() - values_(row, column)) * scales_[column]).square();
      }
      const auto first = std::ranges::lower_bound(rows_, row - kSameTime) - rows_.begin();
      const auto last = std::ranges::upper_bound(rows_, row + kSameTime) - rows_.begin();
      distances.segment(first, last - first).setConstant(INFINITY);
      Eigen::Index nearest = 0;
      distances.minCoeff(&nearest);
      pairs.emplace_back(row, rows_[nearest]);
    }
    return pairs;
  }

 private:
  const Matrix& values_;
  std::vector<std::int64_t> rows_;
  Eigen::MatrixXf states_;
  std::vector<float> scales_;
};

}  // namespace

std::vector<bool> same_as_neighbours(const Dataset& data, const std::vector<Profile>& profiles) {
  std::vector<bool> same(data.spec.action_size());
  const std::vector<std::int64_t> rows = anchors(whole(data), 2, 1);
  if (std::ssize(rows) <= 4 * kSameTime) return same;
  const Neighbours neighbours(data, profiles, rows);
  const Pairs usual = neighbours.pair_up(rows);
  Pairs strangers = usual;
  for (std::size_t i = 0; i < usual.size(); ++i) {
    strangers[i].second = usual[(i + 1) % usual.size()].first;
  }
  for (int action = 0; action < std::ssize(same); ++action) {
    const int column = data.spec.state_size() + action;
    const auto differ = [&](std::int64_t a, std::int64_t b) {
      return std::abs(data.rows(a, column) - data.rows(b, column)) >
             0.1 * profiles[column].deviation;
    };
    const auto differing_share = [&](const Pairs& pairs) {
      double count = 0;
      for (const auto& [row, neighbour] : pairs) count += differ(row, neighbour) ? 1 : 0;
      return count / std::max(1.0, static_cast<double>(pairs.size()));
    };
    // An action that is mostly off is also mostly the same between unrelated rows.
    if (differing_share(usual) >= std::min(0.1, differing_share(strangers) / 4)) continue;
    // A quick plant mirrors a held action, so the state seems to fix it, except just as it moves.
    std::vector<std::int64_t> moves = rows;
    std::erase_if(moves, [&](std::int64_t row) { return !differ(row, row - 1); });
    same[action] = differing_share(neighbours.pair_up(std::move(moves))) < 0.7;
  }
  return same;
}

std::optional<int> switching_column(const Dataset& data, const std::vector<Profile>& profiles,
                                    int action_column) {
  const Profile& action = profiles[action_column];
  if (action.levels > 3) return std::nullopt;  // A third may be the value before the start.
  const auto is_on = [&](std::int64_t row) {
    return data.rows(row, action_column) > action.low / 2 + action.high / 2;
  };
  std::array<Sequel, 2> sequels;
  const auto rows = thinned(Anchors(whole(data), 2, 1), kMostSwitchingRows);
  for (const std::int64_t row : rows) {
    Sequel& sequel = sequels.at(is_on(row - 1) ? 1 : 0);
    (is_on(row) == is_on(row - 1) ? sequel.stayed : sequel.switched).push_back(row);
  }
  // Any single pulse fits a pair of thresholds.
  if (sequels[0].switched.size() < 2 || sequels[1].switched.size() < 2) return std::nullopt;
  const auto switches =
      static_cast<double>(sequels[0].switched.size() + sequels[1].switched.size());
  for (int column = 0; column < data.spec.state_size(); ++column) {
    // A flag that seldom moves cannot be what makes the action switch. Nor does a state reach its
    // threshold by a leap, as a flow does that stops with the plant.
    const auto leaps = [&](std::int64_t row) {
      return std::abs(data.rows(row, column) - data.rows(row - 1, column)) >
             5 * profiles[column].move_deviation;
    };
    const auto mostly_leaps = [&](const Sequel& sequel) {
      return 2 * std::ranges::count_if(sequel.switched, leaps) > std::ssize(sequel.switched);
    };
    if (2 * profiles[column].moves < action.moves || std::ranges::all_of(sequels, mostly_leaps))
      continue;
    for (const double sign : {1.0, -1.0}) {
      const Threshold off = fit_threshold(data.rows, column, sequels[1], sign);
      const Threshold on = fit_threshold(data.rows, column, sequels[0], -sign);
      const double untied = static_cast<double>(rows.size()) - off.ties - on.ties;
      // Long pulses also switch at two fixed values: those at which the plant comes to rest.
      const bool rests =
          off.ties + on.ties > untied &&
          off.value + on.value > 0.9 * (profiles[column].high - profiles[column].low);
      if (!rests && off.errors + on.errors < std::min(0.1 * switches, 0.02 * untied)) return column;
    }
  }
  return std::nullopt;
}

}  // namespace inlier::data
