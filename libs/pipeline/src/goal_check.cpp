// Whether the reward pulls towards states that the logs never saw.
#include <fmt/ranges.h>

#include "inlier/envs/expression.hpp"
#include "study.hpp"

namespace inlier {
namespace {

constexpr int kDraws = 50'000;
constexpr double kClearlyBetter = 0.05;  // Spans.

// The reward for resting at each row. One that is not finite counts as the lowest.
Vector resting_rewards(const Reward& reward, const Spec& spec, const Matrix& rows) {
  History history(spec, static_cast<int>(rows.rows()), 1);
  for (int i = 0; i < rows.rows(); ++i) history.start(i, rows.middleRows(i, 1), 1);
  Vector values(rows.rows());
  reward(history, rows.leftCols(spec.state_size()), std::span(values.data(), values.size()));
  return values.array().isFinite().select(values, -HUGE_VALF);
}

}  // namespace

void check_goal(const Config& config, const Study& study, const Region& region, Verdict& verdict) {
  if (config.reward_column) return;
  const Dataset& data = *study.data;
  const Spec& spec = data.spec;
  const Reward reward = reward_from(config.reward, spec);
  const Matrix logged =
      data.rows(thinned(anchors(study.learnable, 1, 1), kDraws), Eigen::placeholders::all);
  Eigen::Index best = 0;
  float covered = resting_rewards(reward, spec, logged).maxCoeff(&best);
  const Matrix best_logged = logged.row(best);

  // Half of the draws move every observation within the logged box, widened by half on each side.
  // The rest move just one, since a box of many dimensions is all corners.
  Rng rng = Rng(config.seed).fork("goal");
  Matrix drawn = best_logged.replicate(kDraws, 1);
  for (int i = 0; i < kDraws; ++i) {
    for (int j = 0; j < spec.observation_size(); ++j) {
      if (i % 2 == 0 && j != i / 2 % spec.observation_size()) continue;
      const Variable& variable = spec.observations[j];
      const double value = variable.low + (variable.high - variable.low) * rng.uniform(-0.5, 1.5);
      drawn(i, j) = static_cast<float>(variable.angle ? wrap_angle(value) : value);
    }
  }
  const Vector values = resting_rewards(reward, spec, drawn);
  std::vector<float> depth(kDraws);
  std::vector<std::uint8_t> outside(kDraws);
  region.measure(drawn.leftCols(spec.state_size()), depth, outside);
  for (int i = 0; i < kDraws; ++i) {
    bool within = outside[i] == 0;
    for (int j = 0; within && j < spec.observation_size(); ++j) {
      within = drawn(i, j) >= spec.observations[j].low && drawn(i, j) <= spec.observations[j].high;
    }
    if (within) covered = std::max(covered, values[i]);
  }
  const double gain = (values.maxCoeff(&best) - covered) / study.rewards.span;
  if (!(gain > kClearlyBetter)) return;

  // Name the observations that each account for a fair share of the gain.
  Matrix moved = best_logged.replicate(spec.observation_size(), 1);
  moved.diagonal() = drawn.row(best).head(spec.observation_size());
  const Vector gains =
      resting_rewards(reward, spec, moved).array() - resting_rewards(reward, spec, best_logged)[0];
  std::vector<std::string> places;
  for (int j = 0; j < gains.size(); ++j) {
    if (gains[j] < 0.2 * gains.maxCoeff() && gains.maxCoeff() > 0) continue;
    const Variable& variable = spec.observations[j];
    places.push_back(fmt::format("{} = {:.4g} (logged: {:.4g} to {:.4g})", variable.name,
                                 drawn(best, j), variable.low, variable.high));
  }
  verdict.add(
      Status::caution,
      fmt::format("The goal lies beyond the logs: the reward is higher near {} than anywhere "
                  "that they cover, so the policy will stop at the data's edge. Log the plant "
                  "nearer to the goal, or move the goal.",
                  fmt::join(places, " and ")));
}

}  // namespace inlier
