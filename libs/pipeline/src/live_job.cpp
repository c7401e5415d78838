#include "inlier/pipeline/live_job.hpp"

#include "inlier/pipeline/finished_run.hpp"
#include "inlier/task/limit.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

LivePlant plant_of(const Nameplate& nameplate) {
  LivePlant plant;
  for (const Nameplate::Signal& input : nameplate.inputs) plant.inputs.push_back({input.name});
  for (const Nameplate::Signal& action : nameplate.actions) {
    plant.actions.push_back({action.name,
                             {action.min, action.max},
                             action.max_change.value_or(HUGE_VAL),
                             action.discrete()});
  }
  return plant;
}

// A config's bounds and limits have had their column's offset subtracted.
LivePlant::Range in_log_units(std::optional<double> min, std::optional<double> max, double offset) {
  return {min.value_or(-HUGE_VAL) + offset, max.value_or(HUGE_VAL) + offset};
}

LivePlant plant_of(const Config& config) {
  LivePlant plant;
  for (const auto* variables : {&config.data.observations, &config.data.disturbances}) {
    for (const VariableOptions& input : *variables) {
      plant.inputs.push_back({input.name});
      if (input.valid) plant.inputs.back().valid = {input.valid->first, input.valid->second};
    }
  }
  // A set-point that the config reads from its logs must be in this one too.
  const auto& logged = config.task.setpoint_columns;
  for (int place = 0; !logged.empty() && place <= logged.rbegin()->first; ++place)
    plant.inputs.push_back({config.task.setpoints[place].name});
  for (const VariableOptions& action : config.data.actions) {
    LivePlant::Action& added = plant.actions.emplace_back(
        action.name, in_log_units(action.min, action.max, action.offset));
    if (const std::optional<Variable> given = action.discrete()) {
      added.bounds = in_log_units(given->low, given->high, action.offset);
      added.discrete = Nameplate::Signal::of(*given, action.offset).discrete();
    }
  }
  for (const auto& [j, most] : config.task.max_change) plant.actions[j].max_change = most;
  if (plant.inputs.empty() || plant.actions.empty())
    throw InputError("the config must name data.observations and data.actions, for a live link.");
  return plant;
}

// A limit that follows other inputs. A set-point that the plant does not give leaves it open.
auto scheduled(const Config& config, const TaskOptions::Bounds& bounds) {
  Spec spec{.setpoints = config.task.setpoints};
  std::vector<double> offsets;
  for (const auto& [variables, columns] : {std::pair{&config.data.observations, &spec.observations},
                                           {&config.data.disturbances, &spec.disturbances}}) {
    for (const VariableOptions& variable : *variables) {
      columns->push_back({variable.name});
      offsets.push_back(variable.offset);
    }
  }
  offsets.resize(spec.state_size());
  const Limit limit{.observation = bounds.observation,
                    .low = bounds.min.value_or(-HUGE_VAL),
                    .high = bounds.max.value_or(HUGE_VAL),
                    .low_schedule = {bounds.min_schedule, spec, "limits"},
                    .high_schedule = {bounds.max_schedule, spec, "limits"}};
  return [limit, offsets](const std::vector<double>& inputs) {
    std::vector<float> row(offsets.size(), NAN);
    for (std::size_t i = 0; i < std::min(row.size(), inputs.size()); ++i)
      row[i] = static_cast<float>(inputs[i] - offsets[i]);
    const Band now = limit.in(row);
    return in_log_units(now.low, now.high, offsets[limit.observation]);
  };
}

void add_limits(const Config& config, LivePlant& plant) {
  for (const TaskOptions::Bounds& bounds : config.task.limits) {
    const VariableOptions& variable = config.data.observations[bounds.observation];
    LivePlant::Input& input = plant.inputs.at(bounds.observation);
    input.limit = in_log_units(bounds.min, bounds.max, variable.offset);
    input.angle = variable.angle;
    if (!bounds.min_schedule.empty() || !bounds.max_schedule.empty())
      input.schedule = scheduled(config, bounds);
  }
}

// It is read as a log, so that it may be spelled in as many ways. Its columns count as
// observations, because a row that lacks only an action would be kept.
Supervisor::Plan read_plan(const fs::path& file, const LivePlant& plant) {
  DataOptions options{.files = {file.string()}};
  for (const LivePlant::Action& action : plant.actions)
    options.observations.push_back({action.name, action.name});
  options.actions = {options.observations.front()};
  const Logs logs = read_logs(options, fs::current_path(), std::nullopt, Purpose::replay);
  if (!logs.dropped.empty()) {
    const auto& [reason, count] = *logs.dropped.begin();
    throw InputError(
        "{}: {} of its rows cannot be played ({}). Write a row for each step, with a number for "
        "each action.",
        file.string(), count, reason);
  }
  Supervisor::Plan plan;
  for (Eigen::Index row = 0; row < logs.data.rows.rows(); ++row) {
    const auto values = logs.data.window(row, 1).first(plant.actions.size());
    plan.emplace_back(values.begin(), values.end());
  }
  return plan;
}

Json json_of(const std::optional<ColumnName>& column) {
  return column ? std::visit([](const auto& name) { return Json(name); }, *column) : Json();
}

Json columns_of(const Config& config, const LivePlant& plant, double interval) {
  std::vector<VariableOptions> variables = config.data.variables();
  for (const auto& [place, header] : config.task.setpoint_columns)
    variables.push_back({config.task.setpoints[place].name, header});
  const auto described = [&](const std::string& name) {
    const auto variable = std::ranges::find(variables, name, &VariableOptions::name);
    return Json{{"name", name},
                {"column", variable == variables.end() ? Json(name) : json_of(variable->column)}};
  };
  Json columns = {{"interval", interval},
                  {"setpoints", Json::array()},
                  {"time", json_of(config.data.time)},
                  {"episode", json_of(config.data.episode)},
                  {"terminal", json_of(config.data.terminal)},
                  {"decimal", config.data.decimal.value_or(".")}};
  for (const Variable& setpoint : config.task.setpoints)
    columns["setpoints"].push_back(setpoint.name);
  for (const LivePlant::Input& input : plant.inputs)
    columns["inputs"].push_back(described(input.name));
  for (const LivePlant::Action& action : plant.actions) {
    Json& entry = columns["actions"].emplace_back(described(action.name));
    entry["min"] = action.bounds.low;  // JSON writes an infinity as null.
    entry["max"] = action.bounds.high;
  }
  return columns;
}

}  // namespace

LiveJob prepare_live(const LiveRequest& request, const Registry& registry) {
  if (request.control && !request.plan.empty())
    throw InputError("--control and --plan would both set the actions. Give one of them.");
  std::shared_ptr<const Controller> controller;
  if (!fs::is_regular_file(request.source)) {
    controller = load_controller(request.source);
    if (!request.force) require_deployable(*controller, request.source);
  }
  const Config config = controller ? load_run_config(request.source, registry)
                                   : load_config(request.source, {}, registry);
  LivePlant plant = controller ? plant_of(controller->nameplate) : plant_of(config);
  add_limits(config, plant);
  Json columns =
      columns_of(config, plant,
                 controller ? controller->nameplate.interval : config.data.interval.value_or(0));
  if (request.control) return {Supervisor::controlling(plant, controller), std::move(columns)};
  if (request.plan.empty()) return {Supervisor::shadowing(plant, controller), std::move(columns)};
  return {Supervisor::testing(plant, controller, read_plan(request.plan, plant)),
          std::move(columns)};
}

}  // namespace inlier
