#include "logged_loops.hpp"

#include "inlier/task/forecasts.hpp"
#include "inlier/task/setpoints.hpp"

namespace inlier {
namespace {

double brief(double value) { return std::stod(fmt::format("{:.4g}", value)); }

std::string unit_of(const Variable& variable) {
  if (variable.unit.empty()) return variable.name;
  return variable.unit.find('/') == std::string::npos ? variable.unit : "(" + variable.unit + ")";
}

}  // namespace

Logs LoggedLoops::read(const Config& config) {
  // Like an action, a set-point holds until it is changed, and a short step of it is no fault.
  DataOptions options = config.data;
  for (const auto& [place, header] : config.task.setpoint_columns) {
    options.actions.push_back(
        {.name = config.task.setpoints[place].name, .column = header, .any_level = true});
  }
  Logs logs = read_logs(options, config.folder, config.task.reward_column);
  Dataset& data = logs.data;
  data.spec.actions.resize(config.data.actions.size());
  logs.actuators.resize(std::min(logs.actuators.size(), config.data.actions.size()));
  int column = data.spec.width();
  for (const auto& [place, header] : config.task.setpoint_columns)
    setpoint_columns[place] = data.rows.col(column++);
  data.rows.conservativeResize(Eigen::NoChange, data.spec.width());

  Spec spec = data.spec;
  spec.setpoints = config.task.setpoints;
  loops =
      spec.setpoints.empty() ? identify_loops(data) : identify_loops(with_setpoints(data, spec));
  for (const LoggedLoop& loop : loops) {
    const std::string& action = spec.actions[loop.law.action].name;
    const std::string text = in_words(loop, spec, data.interval);
    summary[action] = json_of(loop.law, spec, data.interval);
    summary[action]["text"] = text;
    if (loop.setpoint_is_unlogged) summary[action].erase("setpoint");
    logs.notes.push_back(fmt::format("The logged controller of {}: {}.", action, text));
  }
  return logs;
}

Dataset LoggedLoops::with_setpoints(const Dataset& plant, const Spec& spec) const {
  if (!spec.forecasts.empty()) {
    Spec present = spec;
    present.forecasts.clear();
    return with_forecasts(with_setpoints(plant, present), spec);
  }
  Dataset data{spec, Matrix(plant.rows.rows(), spec.width()), plant.rewards, plant.episodes,
               plant.interval};
  data.rows.leftCols(spec.measured_size()) = plant.rows.leftCols(spec.measured_size());
  data.rows.rightCols(spec.action_size()) = plant.rows.rightCols(spec.action_size());
  std::vector<float> usual(spec.width());
  for (int j = 0; j < spec.width(); ++j) usual[j] = static_cast<float>(spec.column(j).mean);
  rest_setpoints(spec, usual);
  for (int j = spec.measured_size(); j < spec.state_size(); ++j)
    data.rows.col(j).setConstant(usual[j]);
  for (const auto& [place, values] : setpoint_columns)
    data.rows.col(spec.measured_size() + place) = values;
  return data;
}

std::vector<PidLoop> LoggedLoops::laws(const Spec& spec) const {
  std::vector<PidLoop> result;
  for (const LoggedLoop& loop : loops) {
    PidLoop& law = result.emplace_back(loop.law);
    const auto wanted =
        std::ranges::find(spec.targets, law.target.observation, &Target::observation);
    if (wanted != spec.targets.end() &&
        (loop.setpoint_is_unlogged || wanted->source >= spec.measured_size()))
      law.target = *wanted;
  }
  return result;
}

std::optional<graph::Graph> LoggedLoops::policy(const Spec& spec) const {
  if (std::ssize(loops) < spec.action_size() || spec.has_discrete_action()) return std::nullopt;
  return graph_of(PidPolicy(spec, laws(spec)), spec);
}

Json json_of(const PidLoop& loop, const Spec& spec, double interval) {
  const double step = interval > 0 ? interval : 1;
  const std::string time = interval > 0 ? "s" : "step";
  const auto per = [&](int column) {
    return fmt::format("{}/{}", unit_of(spec.actions[loop.action]), unit_of(spec.column(column)));
  };
  const Target& target = loop.target;
  const std::string gain = per(target.observation);
  Json json = {{"text", in_words(loop, spec, interval)},
               {"units",
                {{"kp", gain},
                 {"ki", fmt::format("{} per {}", gain, time)},
                 {"kd", fmt::format("{} times {}", gain, time)},
                 {"time", time}}}};
  for (const FeedForward& path : loop.feed_forward) {
    json["feed_forward"][spec.column(path.column).name] = {{"gain", brief(path.gain)},
                                                           {"lead", brief(path.lead * step)},
                                                           {"lag", brief(path.lag * step)},
                                                           {"unit", per(path.column)}};
  }
  if (!loop.has_feedback()) {
    json["held_at"] = loop.bias;
    return json;
  }
  json["on"] = spec.column(target.observation).name;
  json["setpoint"] = std::stod(fmt::format("{:.6g}", target.offset));
  if (target.slope != 0) {
    const std::string& name = spec.column(target.source).name;
    const double slack = 0.01 * spec.column(target.observation).deviation;
    const bool is_plain = std::abs(target.slope - 1) < 1e-3 && std::abs(target.offset) < slack;
    json["setpoint"] =
        is_plain ? name : fmt::format("{:.5g} {} {:+.5g}", target.slope, name, target.offset);
    json["setpoint_weight"] = loop.setpoint_weight;
  }
  json["parallel"] = {{"kp", brief(loop.gain)},
                      {"ki", brief(loop.integral / step)},
                      {"kd", brief(loop.derivative * step)}};
  json["standard"] = {{"gain", brief(loop.gain)},
                      {"derivative_time", brief(std::abs(loop.derivative / loop.gain) * step)}};
  if (loop.integral != 0) json["standard"]["reset_time"] = brief(loop.gain / loop.integral * step);
  if (loop.derivative != 0) json["derivative_filter"] = brief(loop.filter * step);
  return json;
}

Json json_of(const Margins& margins, double interval) {
  // One that is not finite has no bound, and is null.
  const auto shown = [](double value) {
    return std::isfinite(value) ? Json(std::stod(fmt::format("{:.3g}", value))) : Json();
  };
  return {{"peak_sensitivity", shown(margins.peak_sensitivity)},
          {"gain", shown(margins.gain)},
          {"phase", shown(margins.phase)},
          {"delay", shown(margins.delay * (interval > 0 ? interval : 1))}};
}

}  // namespace inlier
