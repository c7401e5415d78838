#include "inlier/task/task.hpp"

#include "inlier/core/error.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/task/move_cost.hpp"
#include "inlier/task/setpoints.hpp"

namespace inlier {
namespace {

constexpr double kMarginErrors = 3;
constexpr double kRestingMargins = 1.1;  // A target at a limit is held this far inside it.

void require_setpoints_used(const TaskOptions& options, const Spec& spec) {
  if (spec.setpoints.empty()) return;
  for (const Variable& setpoint : spec.setpoints) {
    // A name that could not stand in an expression does not stand in this one.
    if (options.reward.find(setpoint.name) != std::string::npos &&
        Expression(options.reward, reward_names(spec), "reward").uses(setpoint.name))
      continue;
    throw InputError(
        "setpoints: the reward never uses '{0:.80}', so a policy would ignore it. Name it in the "
        "reward, as in \"-abs({1} - {0:.80})\", or remove it.",
        setpoint.name, spec.observations.front().name);
  }
}

std::vector<Limit> limits_of(const TaskOptions& options, const Dataset& logs) {
  std::vector<Limit> limits;
  Eigen::ArrayX<bool> within = Eigen::ArrayX<bool>::Ones(logs.rows.rows());
  for (const auto& [column, min, max, margin] : options.limits) {
    const Limit& limit = limits.emplace_back(column, min.value_or(-HUGE_VAL),
                                             max.value_or(HUGE_VAL), margin.value_or(0));
    const auto values = logs.rows.col(column).cast<double>().array();
    within = within && values >= limit.low && values <= limit.high;
    if (within.any()) continue;
    const Variable& variable = logs.spec.observations[column];
    throw InputError(
        "limits.{0}: no logged row lies within the limits; {0} was logged from {1:.6g} to {2:.6g}. "
        "Check their units, or log the plant where it must run.",
        variable.name, variable.low, variable.high);
  }
  return limits;
}

}  // namespace

Task::Task(const TaskOptions& options, std::shared_ptr<const Dataset> plant_logs,
           const Part& learnable, Rng rng)
    : spec(plant_logs->spec), limits(limits_of(options, *plant_logs)) {
  spec.setpoints = options.setpoints;
  require_setpoints_used(options, spec);
  for (const auto& [j, change] : options.max_change) spec.actions[j].max_change = change;
  use_logs(std::move(plant_logs), rng);
  // Logs of random actions come from an experiment, not from a loop that holds a value.
  const bool regulates = !spec.setpoints.empty() || actions_are_smooth(*logs, learnable);
  if (regulates && !options.reward_column)
    spec.targets = find_targets(options.reward, *logs, learnable);
}

void Task::use_logs(std::shared_ptr<const Dataset> plant_logs, Rng rng) {
  logs = spec.setpoints.empty() ? std::move(plant_logs)
                                : std::make_shared<const Dataset>(with_setpoints(
                                      *plant_logs, spec.setpoints, rng.fork("setpoints")));
}

std::vector<std::string> Task::keep_within_limits(std::span<const double> errors) {
  std::vector<std::string> notes;
  const std::vector<Variable> asked = spec.setpoints;
  for (Limit& limit : limits) {
    const Variable& observation = spec.observations[limit.observation];
    const double given = limit.margin;
    // Two margins must leave room to rest between them. A chosen one leaves a third of the range.
    const double widest = (limit.high - limit.low) / ((given > 0 ? 2 : 3) * kRestingMargins);
    const double chosen =
        std::max(kMarginErrors * errors[limit.observation], 1e-3 * observation.deviation);
    limit.margin = std::min(given > 0 ? given : chosen, widest);
    notes.push_back(fmt::format("The penalty starts {:.3g} short of a limit on {}.", limit.margin,
                                observation.name));
    if (given > widest) {
      notes.push_back(fmt::format(
          "limits.{}.margin is capped: {:.6g} on each side leaves no room between the limits, so "
          "{:.3g} is used.",
          observation.name, given, limit.margin));
    }
    const double low = limit.low + kRestingMargins * limit.margin;
    const double high = std::max(low, limit.high - kRestingMargins * limit.margin);
    for (Target& target : spec.targets) {
      if (target.observation != limit.observation) continue;
      if (target.slope == 0) target.offset = std::clamp(target.offset, low, high);
      if (target.source < spec.measured_size()) continue;
      const auto [first, last] = std::minmax(
          {(low - target.offset) / target.slope, (high - target.offset) / target.slope});
      Variable& setpoint = spec.column(target.source);
      setpoint.low = std::clamp(setpoint.low, first, last);
      setpoint.high = std::clamp(setpoint.high, first, last);
    }
  }
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const Variable& kept = spec.setpoints[i];
    if (kept.low == asked[i].low && kept.high == asked[i].high) continue;
    notes.push_back(fmt::format("To keep within the limits, {} is held to {:.4g} to {:.4g}.",
                                kept.name, kept.low, kept.high));
  }
  return notes;
}

std::vector<double> rewards_at(const std::string& reward, const Dataset& data,
                               std::span<const std::int64_t> rows) {
  if (!reward.empty()) return logged_rewards(reward_from(reward, data.spec), data, rows);
  std::vector<double> rewards(rows.size());
  std::ranges::transform(rows, rewards.begin(),
                         [&](std::int64_t row) { return data.rewards[row]; });
  return rewards;
}

}  // namespace inlier
