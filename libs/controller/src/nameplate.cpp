#include "inlier/controller/nameplate.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace inlier {

static void to_json(Json& json, const Nameplate::Signal& signal) {
  json = {{"name", signal.name},
          {"unit", signal.unit},
          {"offset", signal.offset},
          {"min", signal.min},
          {"max", signal.max}};
  if (signal.valid) json["valid"] = *signal.valid;
  if (signal.max_change) json["max_change"] = *signal.max_change;
  if (signal.safe) json["safe"] = *signal.safe;
}

static void from_json(const Json& json, Nameplate::Signal& signal) {
  signal = {json.at("name"), json.at("unit"), json.at("offset"), json.at("min"), json.at("max")};
  if (json.contains("valid")) signal.valid = json["valid"].get<std::pair<double, double>>();
  if (json.contains("max_change")) signal.max_change = json["max_change"].get<double>();
  if (json.contains("safe")) signal.safe = json["safe"].get<double>();
}

bool Nameplate::needs_float64() const {
  const auto is_shifted = [](const Signal& signal) { return signal.offset != 0; };
  return std::ranges::any_of(inputs, is_shifted) || std::ranges::any_of(actions, is_shifted);
}

void to_json(Json& json, const Nameplate& nameplate) {
  json = {{"fingerprint", nameplate.fingerprint}, {"verdict", nameplate.verdict},
          {"interval", nameplate.interval},       {"hold_steps", nameplate.hold_steps},
          {"inputs", nameplate.inputs},           {"actions", nameplate.actions}};
}

void from_json(const Json& json, Nameplate& nameplate) {
  json.at("fingerprint").get_to(nameplate.fingerprint);
  json.at("verdict").get_to(nameplate.verdict);
  json.at("interval").get_to(nameplate.interval);
  json.at("hold_steps").get_to(nameplate.hold_steps);
  json.at("inputs").get_to(nameplate.inputs);
  json.at("actions").get_to(nameplate.actions);
}

}  // namespace inlier
