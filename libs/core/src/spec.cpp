#include "inlier/core/spec.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <utility>

#include "inlier/core/checkpoint.hpp"

namespace inlier {

static void to_json(Json& json, const Band& band) { json = {band.low, band.high}; }
static void from_json(const Json& json, Band& band) { band = {json.at(0), json.at(1)}; }

static void to_json(Json& json, const Variable& variable) {
  json = {{"name", variable.name},
          {"angle", variable.angle},
          {"low", variable.low},
          {"high", variable.high},
          {"mean", variable.mean},
          {"deviation", variable.deviation},
          {"max_change", variable.max_change}};
  if (!variable.unit.empty()) json["unit"] = variable.unit;
  if (variable.ahead > 0) json["ahead"] = variable.ahead;
  if (!variable.is_discrete()) return;
  json.update({{"bands", variable.bands},
               {"off", variable.off},
               {"min_on", variable.min_on},
               {"min_off", variable.min_off}});
}

static void from_json(const Json& json, Variable& variable) {
  variable = {json.at("name"),
              json.at("angle"),
              json.at("low"),
              json.at("high"),
              json.at("mean"),
              json.at("deviation"),
              json.value("max_change", 0.0),
              json.value("unit", ""),
              json.value("bands", std::vector<Band>()),
              json.value("off", 0.0),
              json.value("min_on", 0),
              json.value("min_off", 0),
              json.value("ahead", 0)};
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

Variable Variable::with_levels(std::string name, std::vector<double> levels) {
  std::ranges::sort(levels);
  Variable variable = between(std::move(name), levels.at(0), levels.back());
  for (const double level : levels) variable.bands.push_back({level, level});
  variable.off = std::ranges::count(levels, 0.0) > 0 ? 0 : levels.front();
  return variable;
}

Variable Variable::off_or_between(std::string name, double off, double low, double high) {
  Variable variable = between(std::move(name), std::min(off, low), std::max(off, high));
  variable.bands = {{off, off}, {low, high}};
  std::ranges::sort(variable.bands, {}, &Band::low);
  variable.off = off;
  return variable;
}

double Variable::resting() const {
  if (bands.size() < 2) return mean;
  // No mean of a few logged values is this share of the way.
  constexpr double kOffTheLevel = std::numbers::inv_pi;
  const auto above = std::ranges::upper_bound(bands, off, {}, &Band::low);
  return std::lerp(off, above != bands.end() ? above->low : bands[bands.size() - 2].high,
                   kOffTheLevel);
}

bool Spec::has_discrete_action() const {
  return std::ranges::any_of(actions, &Variable::is_discrete);
}

int Spec::least_window() const {
  int before = 0;
  for (const Variable& action : actions)
    before = std::max({before, action.min_on, action.min_off, action.max_change > 0 ? 1 : 0});
  return before + 1;
}

void Spec::look_ahead(int disturbance, int steps) {
  disturbances.at(disturbance).ahead = steps;
  forecasts.clear();
  for (const Variable& source : disturbances) {
    for (int step = 1; step <= source.ahead; ++step) {
      Variable& forecast = forecasts.emplace_back(source);
      forecast.name += "_ahead_" + std::to_string(step);
      forecast.ahead = 0;
    }
  }
}

const Variable& Spec::column(int index) const {
  if (index < observation_size()) return observations[index];
  if (index < measured_size()) return disturbances[index - observation_size()];
  if (index < first_forecast()) return setpoints[index - measured_size()];
  if (index < state_size()) return forecasts[index - first_forecast()];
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
  for (Variable& disturbance : own.disturbances) disturbance.ahead = 0;
  for (Variable& action : own.actions) {
    action.max_change = action.off = 0;
    action.min_on = action.min_off = 0;
    action.bands.clear();
  }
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
  if (!spec.forecasts.empty()) json["forecasts"] = spec.forecasts;
}

void from_json(const Json& json, Spec& spec) {
  json.at("observations").get_to(spec.observations);
  json.at("disturbances").get_to(spec.disturbances);
  json.at("actions").get_to(spec.actions);
  spec.setpoints = json.value("setpoints", std::vector<Variable>());
  spec.targets = json.value("targets", std::vector<Target>());
  spec.forecasts = json.value("forecasts", std::vector<Variable>());
}

}  // namespace inlier
