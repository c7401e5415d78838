#include "inlier/train/safe_action.hpp"

#include <algorithm>
#include <set>

#include "inlier/core/actuator.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/train/rollouts.hpp"

namespace inlier {
namespace {

constexpr int kIntervals = 6;  // Of the first, coarse grid over an action's range.
constexpr int kHalvings = 3;   // Which leave steps of a fiftieth of the range.
// The best constant often lies at the edge of a runaway, so each is tried with errors of up to this
// share of its range. That keeps it as far from the edge.
constexpr double kClearance = 0.15;

// [lanes, m]: evenly spread for each action, in an order of its own.
Matrix errors_for(const Spec& spec, int lanes, Rng rng) {
  Matrix errors(lanes, spec.action_size());
  std::vector<float> spread(lanes);
  for (int j = 0; j < errors.cols(); ++j) {
    const Variable& action = spec.actions[j];
    const double most = action.is_discrete() ? 0 : kClearance * (action.high - action.low);
    for (int i = 0; i < lanes; ++i)
      spread[i] = static_cast<float>(most * ((2 * i + 1.0) / lanes - 1));
    rng.shuffle(std::span(spread));
    errors.col(j) = Vector::Map(spread.data(), lanes);
  }
  return errors;
}

double nearest_legal(const Variable& action, double value) {
  if (!action.is_discrete()) return std::clamp(value, action.low, action.high);
  const Band& band = action.bands[Actuator(action).nearest_band(static_cast<float>(value))];
  return std::clamp(value, band.low, band.high);
}

}  // namespace

// A coordinate search. Every candidate meets the same starts and the same noise.
std::map<int, double> choose_safe_action(const Spec& spec, const std::map<int, double>& named,
                                         const BlindTrial& trial, Rng rng) {
  std::map<int, double> best = named;
  std::vector<int> open;
  for (int j = 0; j < spec.action_size(); ++j) {
    const Variable& action = spec.actions[j];
    if (best.emplace(j, nearest_legal(action, action.mean)).second && action.low < action.high)
      open.push_back(j);
  }
  if (open.empty()) return best;

  const Matrix errors = errors_for(spec, trial.lanes, rng.fork("errors"));
  const auto value_of = [&](const std::map<int, double>& candidate) {
    Matrix held(errors.rows(), errors.cols());
    for (const auto& [j, value] : candidate) {
      held.col(j).setConstant(static_cast<float>(value));
      if (named.contains(j)) continue;
      held.col(j) = (held.col(j) + errors.col(j))
                        .cwiseMax(static_cast<float>(spec.actions[j].low))
                        .cwiseMin(static_cast<float>(spec.actions[j].high));
    }
    FunctionPolicy constant([&](const History&, Rows actions) { actions = held; });
    const Score means =
        score(roll_out(*trial.environment(trial.lanes), trial.lanes, constant, rng));
    return means.reward - means.penalty - trial.worst_reward * means.steps;
  };
  double best_value = value_of(best);
  const auto consider = [&](int j, const std::vector<double>& settings) {
    const Variable& action = spec.actions[j];
    std::set<double> legal;
    for (const double setting : settings) {
      if (setting >= action.low && setting <= action.high)
        legal.insert(nearest_legal(action, setting));
    }
    legal.erase(best[j]);
    const std::vector tried(legal.begin(), legal.end());
    std::vector<double> values(tried.size());
    parallel_for(static_cast<int>(tried.size()), trial.threads, [&](int i) {
      std::map<int, double> candidate = best;
      candidate[j] = tried[i];
      values[i] = value_of(candidate);
    });
    for (std::size_t i = 0; i < tried.size(); ++i) {
      if (values[i] > best_value) std::tie(best_value, best[j]) = std::pair(values[i], tried[i]);
    }
  };
  for (const int j : open) {
    std::vector<double> grid(kIntervals + 1);
    for (int i = 0; i <= kIntervals; ++i)
      grid[i] = std::lerp(spec.actions[j].low, spec.actions[j].high, 1.0 * i / kIntervals);
    consider(j, grid);
  }
  for (int halving = 1; halving <= kHalvings; ++halving) {
    for (const int j : open) {
      const double step = (spec.actions[j].high - spec.actions[j].low) / (kIntervals << halving);
      consider(j, {best[j] - step, best[j] + step});
    }
  }
  return best;
}

}  // namespace inlier
