#include "deployment.hpp"

#include <fmt/ranges.h>

#include "inlier/report/text.hpp"

namespace inlier {
namespace {

// Enough digits to show a value beside its offset.
std::string shown(double value, const Nameplate::Signal& signal) {
  const std::string digits =
      signal.offset == 0 ? report::number(value) : fmt::format("{:.12g}", value);
  return signal.unit.empty() ? digits : digits + " " + signal.unit;
}

}  // namespace

Spec with_given_ranges(const Config& config, Spec spec) {
  for (int j = 0; j < spec.action_size(); ++j) {
    Variable& action = spec.actions[j];
    if (action.is_discrete()) {
      const Variable given = config.data.actions[j].discrete().value_or(action);
      action.bands = given.bands;
      action.min_on = given.min_on;
      action.min_off = given.min_off;
      action.low = given.low;
      action.high = given.high;
      continue;
    }
    action.low = config.data.actions[j].min.value_or(action.low);
    action.high = config.data.actions[j].max.value_or(action.high);
  }
  spec.setpoints = config.task.setpoints;
  return spec;
}

void require_reachable_fallback(const Config& config, const Spec& spec) {
  const Spec accepted = with_given_ranges(config, spec);
  for (const auto& [j, value] : config.task.safe_action) {
    const Variable& action = accepted.actions[j];
    const auto holds = [&](const Band& band) { return value >= band.low && value <= band.high; };
    if (action.is_discrete() && std::ranges::none_of(action.bands, holds)) {
      throw InputError(
          R"(fallback.{}: the action cannot take {}. If the plant accepts it, say so with its )"
          R"("levels", or its "off", "min" and "max", in data.actions.)",
          action.name, value);
    }
    if (holds({action.low, action.high})) continue;
    throw InputError(
        "fallback.{}: {} lies beyond the action's bounds, {:.6g} to {:.6g}. If the plant accepts "
        "it, give the action's min and max in data.actions.",
        action.name, value, action.low, action.high);
  }
}

Safeguards safeguards_for(const Config& config, const FittedModels& models) {
  const std::vector<VariableOptions> variables = config.data.variables();
  std::map<int, std::pair<double, double>> valid;
  for (int j = 0; j < models.logs->spec.measured_size(); ++j) {
    if (const auto& range = variables[j].valid)
      valid[j] = {range->first - variables[j].offset, range->second - variables[j].offset};
  }
  Safeguards safeguards{.accepted = with_given_ranges(config, models.task.spec),
                        .sensors = SensorChecks::fit(*models.logs, valid),
                        .covers = std::bind_front(&Region::describe, models.region),
                        .hold_steps = config.task.hold_steps.value_or(kHoldSteps),
                        .safe_action = config.task.safe_action,
                        .falls_back_outside = config.task.has_fallback};
  safeguards.sensors->over_time = config.task.sensor_checks.value_or(true);
  for (const Limit& limit : models.task.limits) {
    safeguards.clear[static_cast<int>(limit.observation)] = {limit.low + limit.margin,
                                                             limit.high - limit.margin};
  }
  return safeguards;
}

LogUnits log_units(const Config& config, const Spec& spec, double interval) {
  LogUnits units{interval};
  for (const VariableOptions& variable : config.data.variables())
    units.offsets.push_back(variable.offset);
  units.offsets.insert(units.offsets.begin() + spec.measured_size(), spec.setpoints.size(), 0);
  auto forecast = units.offsets.begin() + spec.first_forecast();
  for (const VariableOptions& source : config.data.disturbances)
    forecast = units.offsets.insert(forecast, source.ahead, source.offset) + source.ahead;
  return units;
}

void show_safeguards(const Nameplate& nameplate, RunReport& report) {
  constexpr std::size_t kMostNamed = 12;
  std::vector<std::string> moves;
  for (const Nameplate::Signal& action : nameplate.actions) {
    if (action.safe && moves.size() < kMostNamed)
      moves.push_back(fmt::format("{} to {}", action.name, shown(*action.safe, action)));
  }
  if (moves.size() == kMostNamed) moves.emplace_back("the rest as summary.json says");
  report.notes.push_back(
      moves.empty()
          ? "If an observation fails, the controller holds its last action for as long as that "
            "lasts."
          : fmt::format(
                "If an observation fails, the controller holds its action for {} {}, and then "
                "moves {}.",
                nameplate.hold_steps, nameplate.hold_steps == 1 ? "step" : "steps",
                fmt::join(moves, ", ")));
  for (const Nameplate::Signal& input : nameplate.inputs) {
    if (!input.valid) continue;
    report.valid_readings.push_back(
        {input.name, shown(input.min, input) + " to " + shown(input.max, input),
         shown(input.valid->first, input) + " to " + shown(input.valid->second, input)});
  }
}

}  // namespace inlier
