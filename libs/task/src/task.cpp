#include "inlier/task/task.hpp"

#include "inlier/core/error.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/task/forecasts.hpp"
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

void require_distinct_names(const Spec& spec) {
  const std::vector<std::string> names = spec.names();
  for (const Variable& forecast : spec.forecasts) {
    if (std::ranges::count(names, forecast.name) == 1) continue;
    throw InputError("data: '{}' is the name of a value ahead. Give that column another.",
                     forecast.name);
  }
}

void schedule(Limit& limit, const std::string& low, const std::string& high, const Spec& spec) {
  const std::string path = "limits." + spec.observations.at(limit.observation).name;
  limit.low_schedule = {low, spec, path + ".min"};
  limit.high_schedule = {high, spec, path + ".max"};
}

// The loosest bounds that a limit has in the logs, and the least room that it leaves.
std::pair<Band, double> extent_of(const Limit& limit, const Dataset& logs) {
  Band loosest{HUGE_VAL, -HUGE_VAL};
  double room = HUGE_VAL;
  for (Eigen::Index row = 0; row < logs.rows.rows(); ++row) {
    const Band bounds = limit.in(row_span(logs.rows, row));
    loosest = {std::min(loosest.low, bounds.low), std::max(loosest.high, bounds.high)};
    room = std::min(room, bounds.high - bounds.low);
  }
  return {loosest, room};
}

std::vector<Limit> limits_of(const TaskOptions& options, const Dataset& logs) {
  std::vector<Limit> limits;
  Eigen::ArrayX<bool> within = Eigen::ArrayX<bool>::Ones(logs.rows.rows());
  for (const auto& [column, min, max, margin, min_schedule, max_schedule] : options.limits) {
    Limit& limit = limits.emplace_back(column, min.value_or(-HUGE_VAL), max.value_or(HUGE_VAL),
                                       margin.value_or(0));
    schedule(limit, min_schedule, max_schedule, logs.spec);
    const auto [loosest, room] = extent_of(limit, logs);
    if (!(room > 0)) {
      throw InputError("limits.{}: on some logged rows its min is not below its max.",
                       logs.spec.observations[column].name);
    }
    limit.low = loosest.low;
    limit.high = loosest.high;
    for (Eigen::Index row = 0; row < within.size(); ++row)
      within[row] = within[row] && limit.excess(row_span(logs.rows, row)) <= 0;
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
           const Part& learnable, Rng rng, std::span<const Variable> actuators)
    : spec(plant_logs->spec) {
  spec.setpoints = options.setpoints;
  for (std::size_t j = 0; j < actuators.size(); ++j) {
    Variable& action = spec.actions[j];
    action.bands = actuators[j].bands;
    action.off = actuators[j].off;
    action.min_on = actuators[j].min_on;
    action.min_off = actuators[j].min_off;
  }
  for (const auto& [j, steps] : options.ahead) spec.look_ahead(j, steps);
  require_distinct_names(spec);
  require_setpoints_used(options, spec);
  for (const auto& [j, change] : options.max_change) spec.actions[j].max_change = change;
  use_logs(std::move(plant_logs), rng);
  limits = limits_of(options, *logs);
  // Logs of random actions come from an experiment, not from a loop that holds a value.
  const bool regulates = !spec.setpoints.empty() || actions_are_smooth(*logs, learnable);
  if (regulates && !options.reward_column)
    spec.targets = find_targets(options.reward, *logs, learnable);
}

void Task::use_logs(std::shared_ptr<const Dataset> plant_logs, Rng rng) {
  logs = spec.setpoints.empty() ? std::move(plant_logs)
                                : std::make_shared<const Dataset>(with_setpoints(
                                      *plant_logs, spec.setpoints, rng.fork("setpoints")));
  if (!spec.forecasts.empty()) logs = std::make_shared<const Dataset>(with_forecasts(*logs, spec));
}

void Task::checkpoint(Checkpoint& keep) {
  struct Fixed {
    std::int64_t observation;
    double low;
    double high;
    double margin;
  };
  std::vector<Fixed> fixed;
  std::vector<std::string> schedules;
  for (const Limit& limit : limits) {
    fixed.push_back({limit.observation, limit.low, limit.high, limit.margin});
    schedules.insert(schedules.end(), {limit.low_schedule.text(), limit.high_schedule.text()});
  }
  keep("spec", spec);
  keep("limits", fixed);
  if (!keep.restoring() || keep.has("schedules")) keep("schedules", schedules);
  if (!keep.restoring()) return;
  schedules.resize(2 * fixed.size());
  limits.clear();
  for (const auto& [observation, low, high, margin] : fixed) {
    const std::size_t at = 2 * limits.size();
    schedule(limits.emplace_back(observation, low, high, margin), schedules[at], schedules[at + 1],
             spec);
  }
}

std::vector<std::string> Task::keep_within_limits(std::span<const double> errors) {
  std::vector<std::string> notes;
  const std::vector<Variable> asked = spec.setpoints;
  for (Limit& limit : limits) {
    const Variable& observation = spec.observations[limit.observation];
    const double given = limit.margin;
    // Two margins must leave room to rest between them. A chosen one leaves a third of the range.
    const double widest = extent_of(limit, *logs).second / ((given > 0 ? 2 : 3) * kRestingMargins);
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

int least_history(const Spec& spec, const std::string& reward) {
  if (reward.empty() || spec.least_window() > 1) return spec.least_window();
  const Expression formula(reward, reward_names(spec), "reward");
  const auto is_recalled = [&](const Variable& action) {
    return formula.uses("last_" + action.name);
  };
  return std::ranges::any_of(spec.actions, is_recalled) ? 2 : 1;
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
