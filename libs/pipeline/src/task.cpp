#include "task.hpp"

#include "inlier/envs/expression.hpp"
#include "inlier/envs/move_cost.hpp"
#include "inlier/envs/setpoints.hpp"

namespace inlier {
namespace {

constexpr double kMarginErrors = 3;
constexpr double kRestingMargins = 1.1;  // A target at a limit is held this far inside it.

void require_setpoints_used(const Config& config, const Spec& spec) {
  if (spec.setpoints.empty()) return;
  for (const Variable& setpoint : spec.setpoints) {
    // A name that could not stand in an expression does not stand in this one.
    if (config.reward.find(setpoint.name) != std::string::npos &&
        Expression(config.reward, reward_names(spec), "reward").uses(setpoint.name))
      continue;
    throw InputError(
        "setpoints: the reward never uses '{0:.80}', so a policy would ignore it. Name it in the "
        "reward, as in \"-abs({1} - {0:.80})\", or remove it.",
        setpoint.name, spec.observations.front().name);
  }
}

std::vector<Limit> limits_of(const Config& config, const Dataset& logs) {
  std::vector<Limit> limits;
  Eigen::ArrayX<bool> within = Eigen::ArrayX<bool>::Ones(logs.rows.rows());
  for (const auto& [column, min, max, margin] : config.control.limits) {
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

nn::Safeguards safeguards_of(const Config& config, const Spec& spec) {
  Spec accepted = with_given_bounds(config, spec);
  for (const auto& [j, value] : config.control.safe_action) {
    const Variable& action = accepted.actions[j];
    if (value >= action.low && value <= action.high) continue;
    throw InputError(
        "fallback.{}: {} lies beyond the action's bounds, {:.6g} to {:.6g}. If the plant accepts "
        "it, give the action's min and max in data.actions.",
        action.name, value, action.low, action.high);
  }
  return {std::move(accepted), config.control.has_fallback, config.control.safe_action};
}

}  // namespace

Spec with_given_bounds(const Config& config, Spec spec) {
  for (int j = 0; j < spec.action_size(); ++j) {
    Variable& action = spec.actions[j];
    action.low = config.data.actions[j].min.value_or(action.low);
    action.high = config.data.actions[j].max.value_or(action.high);
  }
  return spec;
}

Task::Task(const Config& config, std::shared_ptr<const Dataset> plant_logs, const Part& learnable)
    : spec(plant_logs->spec), limits(limits_of(config, *plant_logs)) {
  if (!limits.empty() && config.penalty.parsed_schedule() == PenaltySchedule::lagrange) {
    throw InputError(
        "penalty.schedule: lagrange drops the penalty while the policy stays in the data, and "
        "with it the limits. Use ramp or constant.");
  }
  spec.setpoints = config.control.setpoints;
  require_setpoints_used(config, spec);
  for (const auto& [j, change] : config.control.max_change) spec.actions[j].max_change = change;
  safeguards = safeguards_of(config, spec);
  use_logs(std::move(plant_logs), Rng(config.seed));
  // Logs of random actions come from an experiment, not from a loop that holds a value.
  const bool regulates = !spec.setpoints.empty() || actions_are_smooth(*logs, learnable);
  if (regulates && !config.reward_column)
    spec.targets = find_targets(config.reward, *logs, learnable);
}

void Task::use_logs(std::shared_ptr<const Dataset> plant_logs, Rng rng) {
  logs = spec.setpoints.empty() ? std::move(plant_logs)
                                : std::make_shared<const Dataset>(with_setpoints(
                                      *plant_logs, spec.setpoints, rng.fork("setpoints")));
}

void Task::keep_within_limits(std::span<const double> errors) {
  for (Limit& limit : limits) {
    const double least = 1e-3 * spec.observations[limit.observation].deviation;
    if (limit.margin == 0)
      limit.margin = std::max(kMarginErrors * errors[limit.observation], least);
    limit.margin = std::min(limit.margin, (limit.high - limit.low) / (3 * kRestingMargins));
    safeguards.clear[static_cast<int>(limit.observation)] = {limit.low + limit.margin,
                                                             limit.high - limit.margin};
    const double low = limit.low + kRestingMargins * limit.margin;
    const double high = limit.high - kRestingMargins * limit.margin;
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
}

}  // namespace inlier
