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
  if (signal.bands.empty()) return;
  for (const auto& [low, high] : signal.bands) json["bands"].push_back({low, high});
  json.update({{"off", signal.off}, {"min_on", signal.min_on}, {"min_off", signal.min_off}});
}

static void from_json(const Json& json, Nameplate::Signal& signal) {
  signal = {json.at("name"), json.at("unit"), json.at("offset"), json.at("min"), json.at("max")};
  if (json.contains("valid")) signal.valid = json["valid"].get<std::pair<double, double>>();
  if (json.contains("max_change")) signal.max_change = json["max_change"].get<double>();
  if (json.contains("safe")) signal.safe = json["safe"].get<double>();
  for (const Json& band : json.value("bands", Json::array()))
    signal.bands.push_back({band.at(0), band.at(1)});
  signal.off = json.value("off", 0.0);
  signal.min_on = json.value("min_on", 0);
  signal.min_off = json.value("min_off", 0);
}

Nameplate::Signal Nameplate::Signal::of(const Variable& column, double offset) {
  Signal signal{column.name, column.unit, offset, column.low + offset, column.high + offset};
  if (column.max_change > 0) signal.max_change = column.max_change;
  for (const auto& [low, high] : column.bands)
    signal.bands.push_back({low + offset, high + offset});
  if (column.is_discrete()) signal.off = column.off + offset;
  signal.min_on = column.min_on;
  signal.min_off = column.min_off;
  return signal;
}

std::optional<Variable> Nameplate::Signal::discrete() const {
  if (bands.empty()) return std::nullopt;
  return Variable{.name = name,
                  .low = min,
                  .high = max,
                  .max_change = max_change.value_or(0),
                  .bands = bands,
                  .off = off,
                  .min_on = min_on,
                  .min_off = min_off};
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
