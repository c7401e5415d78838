#include "inlier/core/spec.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <utility>

#include "inlier/core/checkpoint.hpp"

namespace inlier {

static void to_json(Json& json, const Variable& variable) {
  json = {{"name", variable.name},
          {"angle", variable.angle},
          {"low", variable.low},
          {"high", variable.high},
          {"mean", variable.mean},
          {"deviation", variable.deviation},
          {"max_change", variable.max_change}};
  if (!variable.unit.empty()) json["unit"] = variable.unit;
}

static void from_json(const Json& json, Variable& variable) {
  variable = {json.at("name"),
              json.at("angle"),
              json.at("low"),
              json.at("high"),
              json.at("mean"),
              json.at("deviation"),
              json.value("max_change", 0.0),
              json.value("unit", "")};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, observation, source, slope, offset)

Variable Variable::between(std::string name, double low, double high) {
  return {.name = std::move(name),
          .low = low,
          .high = high,
          .mean = (low + high) / 2,
          .deviation = high > low ? (high - low) / std::sqrt(12.0) : 1};
}

Variable Variable::radians(std::string name) {
  Variable variable = between(std::move(name), -std::numbers::pi, std::numbers::pi);
  variable.angle = true;
  return variable;
}

const Variable& Spec::column(int index) const {
  if (index < observation_size()) return observations[index];
  if (index < measured_size()) return disturbances[index - observation_size()];
  if (index < state_size()) return setpoints[index - measured_size()];
  return actions.at(index - state_size());
}

Variable& Spec::column(int index) {
  return const_cast<Variable&>(std::as_const(*this).column(index));
}

std::vector<std::string> Spec::names() const {
  std::vector<std::string> result(width());
  for (int index = 0; index < width(); ++index) result[index] = column(index).name;
  return result;
}

Spec Spec::plant() const {
  Spec own{.observations = observations, .disturbances = disturbances, .actions = actions};
  for (Variable& action : own.actions) action.max_change = 0;
  return own;
}

Spec Spec::without_units() const {
  Spec bare = *this;
  for (int index = 0; index < width(); ++index) bare.column(index).unit.clear();
  return bare;
}

void Spec::checkpoint(Checkpoint& keep) {
  std::string text = Json(*this).dump();
  keep("columns", text);
  if (keep.restoring()) Json::parse(text).get_to(*this);
}

void to_json(Json& json, const Spec& spec) {
  json = {{"observations", spec.observations},
          {"disturbances", spec.disturbances},
          {"actions", spec.actions}};
  if (!spec.setpoints.empty()) json["setpoints"] = spec.setpoints;
  if (!spec.targets.empty()) json["targets"] = spec.targets;
}

void from_json(const Json& json, Spec& spec) {
  json.at("observations").get_to(spec.observations);
  json.at("disturbances").get_to(spec.disturbances);
  json.at("actions").get_to(spec.actions);
  spec.setpoints = json.value("setpoints", std::vector<Variable>());
  spec.targets = json.value("targets", std::vector<Target>());
}

}  // namespace inlier
