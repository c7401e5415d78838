#include "inlier/train/safe_action.hpp"

#include <algorithm>

#include "inlier/train/rollouts.hpp"

namespace inlier {
namespace {

constexpr int kIntervals = 6;  // Of the first, coarse grid over an action's range.
constexpr int kHalvings = 3;   // Which leave steps of a fiftieth of the range.

}  // namespace

// A coordinate search. Every candidate meets the same starts and the same noise.
std::map<int, double> choose_safe_action(const Spec& spec, const std::map<int, double>& named,
                                         const BlindTrial& trial, Rng rng) {
  std::map<int, double> best = named;
  std::vector<int> open;
  for (int j = 0; j < spec.action_size(); ++j) {
    const Variable& action = spec.actions[j];
    if (best.emplace(j, std::clamp(action.mean, action.low, action.high)).second &&
        action.low < action.high)
      open.push_back(j);
  }
  if (open.empty()) return best;

  const auto value_of = [&](const std::map<int, double>& candidate) {
    FunctionPolicy constant([&](const History&, Rows actions) {
      for (const auto& [j, value] : candidate)
        actions.col(j).setConstant(static_cast<float>(value));
    });
    const Score means =
        score(roll_out(*trial.environment(trial.lanes), trial.lanes, constant, rng));
    return means.reward - means.penalty - trial.worst_reward * means.steps;
  };
  double best_value = value_of(best);
  const auto consider = [&](int j, double setting) {
    if (setting < spec.actions[j].low || setting > spec.actions[j].high) return;
    std::map<int, double> candidate = best;
    candidate[j] = setting;
    if (const double value = value_of(candidate); value > best_value) {
      best_value = value;
      best = std::move(candidate);
    }
  };
  for (const int j : open) {
    for (int i = 0; i <= kIntervals; ++i)
      consider(j, std::lerp(spec.actions[j].low, spec.actions[j].high, 1.0 * i / kIntervals));
  }
  for (int halving = 1; halving <= kHalvings; ++halving) {
    for (const int j : open) {
      const double step = (spec.actions[j].high - spec.actions[j].low) / (kIntervals << halving);
      const double centre = best[j];
      consider(j, centre - step);
      consider(j, centre + step);
    }
  }
  return best;
}

}  // namespace inlier
