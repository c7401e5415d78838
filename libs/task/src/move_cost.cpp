#include "inlier/task/move_cost.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr double kSmallMove = 0.03;         // Of the range.
constexpr double kLoggedMoveSpans = 0.018;  // What the logged moves would cost, a step.
constexpr double kMostMoveSpans = 1.5;
// Switching is how a discrete action regulates, so its cost must only rule out chattering.
constexpr double kDiscreteShare = 0.25;
constexpr std::int64_t kMostRows = 100'000;

double weight_of(const Variable& action) { return action.is_discrete() ? kDiscreteShare : 1; }

// From 0 to about 1, for every action moving across its range.
double moved(const Spec& spec, std::span<const float> from, std::span<const float> to) {
  double sum = 0;
  for (int j = 0; j < spec.action_size(); ++j) {
    const double range = spec.actions[j].high - spec.actions[j].low;
    const double share = range > 0 ? std::abs(to[j] - from[j]) / range : 0;
    sum += weight_of(spec.actions[j]) *
           (share < kSmallMove ? share * share / (2 * kSmallMove) : share - kSmallMove / 2);
  }
  return sum / spec.action_size();
}

}  // namespace

bool actions_are_smooth(const Dataset& data, const Part& part) {
  const std::vector<std::int64_t> rows = thinned(Anchors(part, 1, 2), kMostRows);
  for (int column = data.spec.state_size(); !rows.empty() && column < data.spec.width(); ++column) {
    const Variable& action = data.spec.column(column);
    double square = 0;
    for (const std::int64_t row : rows)
      square += std::pow(data.rows(row + 1, column) - data.rows(row, column), 2) / std::ssize(rows);
    const double correlation = 1 - square / (2 * action.deviation * action.deviation);
    if (action.high > action.low && correlation > 0.1) return true;
  }
  return false;
}

double move_spans_for(const Dataset& data, const Part& part) {
  if (!actions_are_smooth(data, part)) return 0;
  const std::vector<std::int64_t> rows = thinned(Anchors(part, 1, 2), kMostRows);
  const auto action = [&](std::int64_t row) {
    return data.window(row, 1).last(data.spec.action_size());
  };
  double moves = 0;
  for (const std::int64_t row : rows)
    moves += moved(data.spec, action(row), action(row + 1)) / std::ssize(rows);
  return std::min(kLoggedMoveSpans / moves, kMostMoveSpans);
}

Reward with_move_cost(Reward reward, const Spec& spec, double cost) {
  if (cost == 0) return reward;
  return [reward = std::move(reward), spec, cost](const History& history, ConstRows next,
                                                  std::span<float> out) {
    reward(history, next, out);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      if (history.known(lane) < 2) continue;
      out[lane] -=
          static_cast<float>(cost * moved(spec, history.action(lane, 1), history.action(lane)));
    }
  };
}

void add_move_slopes(const Spec& spec, const History& history, const Vector& weights,
                     Matrix& d_rows) {
  for (int j = 0; j < spec.action_size(); ++j) {
    const double range = spec.actions[j].high - spec.actions[j].low;
    const Eigen::Index newest = d_rows.cols() - spec.action_size() + j;
    for (int lane = 0; range > 0 && lane < history.lanes(); ++lane) {
      if (history.known(lane) < 2) continue;
      const double share = (history.action(lane)[j] - history.action(lane, 1)[j]) / range;
      const auto slope = static_cast<float>(weights[lane] * weight_of(spec.actions[j]) *
                                            std::clamp(share / kSmallMove, -1.0, 1.0) / range /
                                            spec.action_size());
      d_rows(lane, newest) -= slope;
      d_rows(lane, newest - spec.width()) += slope;
    }
  }
}

}  // namespace inlier
