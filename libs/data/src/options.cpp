#include "inlier/data/options.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "text.hpp"

namespace inlier {
namespace {

enum class Role : std::uint8_t { observation, disturbance, action };

Json to_json(const ColumnName& column) {
  return std::visit([](const auto& value) { return Json(value); }, column);
}

ColumnName parse_column(const Json& json, const std::string& path) {
  if (json.is_string() && !data::trim(json.get<std::string>()).empty()) {
    return json.get<std::string>();
  }
  if (json.is_number_integer() && json >= 1 && json <= data::kMostColumns) return json.get<int>();
  throw InputError("{}: expected a header in quotes, or a column number from 1 to {}.", path,
                   data::kMostColumns);
}

void column_key(Keys& key, const std::string& name, std::optional<ColumnName>& column,
                const std::string& help) {
  Json json = column ? to_json(*column) : Json();
  key(name, json, help);
  if (!json.is_null()) column = parse_column(json, key.path_of(name));
}

void time_key(Keys& key, std::optional<ColumnName>& first, std::vector<ColumnName>& rest) {
  constexpr std::size_t kMostParts = 4;
  Json json = first ? to_json(*first) : Json();
  if (!rest.empty()) json = Json::array({json});
  for (const ColumnName& column : rest) json.push_back(to_json(column));
  key("time", json, "A column of seconds or of dates and times, or a list such as date and clock");
  if (json.is_null()) return;
  if (!json.is_array()) json = Json::array({json});
  if (json.empty() || json.size() > kMostParts) {
    throw InputError("{}: name from 1 to {} columns.", key.path_of("time"), kMostParts);
  }
  rest.clear();
  for (const Json& item : json) rest.push_back(parse_column(item, key.path_of("time")));
  first = rest.front();
  rest.erase(rest.begin());
}

void values_key(Keys& key, std::map<std::string, double>& values) {
  Json json;
  key("values", json, "Words as numbers");
  if (json.is_null()) return;
  if (!json.is_object() || !std::ranges::all_of(json, &Json::is_number)) {
    throw InputError(R"({}: give each word a number, as in {{"Lead": 1, "Idle": 0}}.)",
                     key.path_of("values"));
  }
  json.get_to(values);
}

void equipment_keys(Keys& key, VariableOptions& action) {
  constexpr int kLongestRest = 1023;
  constexpr double kLargest = 1e30;
  Json levels;
  key("levels", levels, R"(The values that it can take, or "any")");
  key("off", action.off, "One more value, outside min to max").above(-kLargest).below(kLargest);
  key("min_on", action.min_on, "The fewest steps that it stays on")
      .at_least(0)
      .at_most(kLongestRest);
  key("min_off", action.min_off, "And off").at_least(0).at_most(kLongestRest);
  action.any_level = levels == "any";
  if (action.any_level && (action.off || action.min_on > 0 || action.min_off > 0)) {
    throw InputError(R"({}: with "any" it is never off. Remove that, or off, min_on and min_off.)",
                     key.path_of("levels"));
  }
  if (levels.is_null() || action.any_level) {
    if (!action.off || !action.min || !action.max || *action.off < *action.min ||
        *action.off > *action.max)
      return;
    throw InputError(
        R"({}: it must lie outside min to max, as in {{"off": 0, "min": 30, "max": 100}}.)",
        key.path_of("off"));
  }
  const auto fits = [&](const Json& level) {
    return level.is_number() && std::abs(level.get<double>()) < kLargest &&
           (level == action.off.value_or(NAN) ||
            (level >= action.min.value_or(-kLargest) && level <= action.max.value_or(kLargest)));
  };
  if (levels.is_array() && std::ranges::all_of(levels, fits)) levels.get_to(action.levels);
  if (action.off && !action.levels.empty()) action.levels.push_back(*action.off);
  std::ranges::sort(action.levels);
  const auto as_float = [](double level) { return static_cast<float>(level); };
  action.levels.erase(std::ranges::unique(action.levels, {}, as_float).begin(),
                      action.levels.end());
  if (action.levels.size() >= 2 && action.levels.size() <= kMostLevels) return;
  throw InputError(
      R"({}: write "any", or from 2 to {} different numbers within min and max, such as [0, 1].)",
      key.path_of("levels"), kMostLevels);
}

VariableOptions parse_variable(const Json& json, const std::string& path, Role role) {
  if (!json.is_string() && !json.is_object()) {
    throw InputError(R"({}: expected a name in quotes, or {{"name": ..., "column": ...}}.)", path);
  }
  VariableOptions variable;
  std::optional<ColumnName> column;
  Keys key(json.is_string() ? Json{{"name", json}} : json, path);
  key("name", variable.name, "What the reward calls it");
  column_key(key, "column", column, "Its header or number");
  key("offset", variable.offset, "Subtracted from every value");
  key("unit", variable.unit, "Shown in reports and exports");
  std::vector<double> valid;
  key("valid", valid, "[low, high]: any other value is a failed reading");
  key("file", variable.file, "The file that holds it, where several have its column");
  values_key(key, variable.values);
  key("shift", variable.shift, "Rows to move it by; -1 is one row earlier")
      .at_least(-data::kMostShift)
      .at_most(data::kMostShift);
  key("hold", variable.hold, "Seconds that a sample lasts, unless another comes").above(0);
  if (role == Role::action) {
    key("min", variable.min, "The least that the plant accepts");
    key("max", variable.max, "The most that the plant accepts");
    key("max_change", variable.max_change, "The most that it may move in one step").above(0);
    equipment_keys(key, variable);
  } else {
    key("angle", variable.angle, "Whether it is in radians, and wraps");
  }
  if (role == Role::disturbance) {
    key("ahead", variable.ahead, "The steps for which it is known in advance")
        .at_least(0)
        .at_most(data::kMostStates);
    key("clock", variable.clock, "The hours since midnight, or since Monday began")
        .one_of({"day", "week"});
  }
  key.finish();
  variable.column = column.value_or(variable.name);
  if (variable.name.empty()) throw InputError(R"({}: give it a "name".)", path);
  if (!data::is_name(variable.name)) {
    throw InputError(
        "{}: a reward cannot use the name '{}': names are up to {} letters, digits and _. Write "
        R"({{"name": "{}", "column": {}}}.)",
        path, data::shown(variable.name), data::kLongestName, data::name_from(variable.name),
        to_json(variable.column).dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  if (variable.min && variable.max && *variable.min >= *variable.max) {
    throw InputError("{}: the min of '{}' ({}) must be below its max ({}). Correct the bounds.",
                     path, variable.name, *variable.min, *variable.max);
  }
  if (valid.empty()) return variable;
  if (valid.size() != 2 || valid[0] >= valid[1])
    throw InputError("{}: write [low, high], with low below high.", key.path_of("valid"));
  variable.valid = {valid[0], valid[1]};
  return variable;
}

void variables_key(Keys& key, const std::string& name, std::vector<VariableOptions>& variables,
                   Role role, const std::string& help) {
  Json list = Json::array();
  for (const VariableOptions& variable : variables) {
    list.push_back({{"name", variable.name}, {"column", to_json(variable.column)}});
    if (variable.angle) list.back()["angle"] = true;
    if (variable.offset != 0) list.back()["offset"] = variable.offset;
    if (variable.min) list.back()["min"] = *variable.min;
    if (variable.max) list.back()["max"] = *variable.max;
    if (variable.max_change) list.back()["max_change"] = *variable.max_change;
    if (variable.unit) list.back()["unit"] = *variable.unit;
    if (variable.valid) list.back()["valid"] = *variable.valid;
    if (variable.file) list.back()["file"] = *variable.file;
    if (!variable.values.empty()) list.back()["values"] = variable.values;
    if (variable.shift != 0) list.back()["shift"] = variable.shift;
    if (variable.hold) list.back()["hold"] = *variable.hold;
    if (!variable.levels.empty()) list.back()["levels"] = variable.levels;
    if (variable.any_level) list.back()["levels"] = "any";
    if (variable.off) list.back()["off"] = *variable.off;
    if (variable.min_on > 0) list.back()["min_on"] = variable.min_on;
    if (variable.min_off > 0) list.back()["min_off"] = variable.min_off;
    if (variable.ahead > 0) list.back()["ahead"] = variable.ahead;
    if (variable.clock) list.back()["clock"] = *variable.clock;
  }
  key(name, list, help);
  if (!list.is_array()) list = Json::array({list});
  data::require_within(key.path_of(name), std::ssize(list), "columns",
                       role == Role::action ? data::kMostActions : data::kMostStates);
  variables.clear();
  for (const Json& item : list) {
    variables.push_back(
        parse_variable(item, fmt::format("{}[{}]", key.path_of(name), variables.size()), role));
  }
}

void require_distinct(const std::vector<VariableOptions>& variables) {
  std::set<std::string> names;
  for (const VariableOptions& variable : variables) {
    if (!names.insert(variable.name).second) {
      throw InputError("data: the name '{}' is given twice. Use each name once.", variable.name);
    }
  }
  for (const std::string& name : names) {
    if (names.contains("next_" + name)) {
      throw InputError(
          "data: 'next_{0}' is what a reward calls the following row's '{0}'. Give that column "
          R"(another "name", with its header as "column".)",
          name);
    }
  }
}

}  // namespace

std::optional<Variable> VariableOptions::discrete() const {
  if (levels.empty() && !(off && min && max)) return std::nullopt;
  Variable action = levels.empty() ? Variable::off_or_between(name, *off, *min, *max)
                                   : Variable::with_levels(name, levels);
  action.off = off.value_or(action.off);
  action.min_on = min_on;
  action.min_off = min_off;
  return action;
}

void DataOptions::keys(Keys& key) {
  key("files", files, "CSV, .xlsx, Parquet, D4RL or Minari logs; *, ** and ? match several");
  key("join", join, "Further files with other columns of the same period, joined on time");
  variables_key(key, "observations", observations, Role::observation,
                "What the plant shows: names, or objects with name, column, angle and offset");
  variables_key(key, "disturbances", disturbances, Role::disturbance,
                "What affects the plant and no action affects, such as weather; objects may add "
                "ahead and clock");
  variables_key(
      key, "actions", actions, Role::action,
      "What the policy sets: names, or objects with name, column, min, max, max_change, offset, "
      "levels, off, min_on and min_off");
  column_key(key, "episode", episode, "A column whose value changes with each episode");
  time_key(key, time, rest_of_time);
  column_key(key, "terminal", terminal, "A column, true where the plant itself ended the episode");
  key("interval", interval, "Resample to this many seconds a step").above(0);
  key("decimal", decimal, "The decimal mark, where a file leaves it open").one_of({".", ","});
  key("episode_steps", episode_steps, "The step limit of a D4RL file without timeouts").at_least(1);
  key("zone", zone, "The zone of times that name none, such as Europe/Berlin, UTC or +08:00");
  key("encoding", encoding, "The text's encoding, if not UTF-8, such as windows-1252 or utf-16");
  key("sheet", sheet, "A workbook's sheet, if not the first");
  column_key(key, "tag", tag, "The column of names, in a file with a row for each tag and time");
  column_key(key, "value", value, "The column of values in such a file");
  key("where", where, R"(Rows to keep, as in mode == "AUTO")");
  std::int64_t inputs = std::ssize(observations) + std::ssize(disturbances);
  data::require_within("data", inputs, "observations and disturbances", data::kMostStates);
  for (const VariableOptions& disturbance : disturbances) inputs += disturbance.ahead;
  data::require_within("data", inputs, "readings and values ahead", data::kMostStates);
  require_distinct(variables());
}

std::vector<VariableOptions> DataOptions::variables() const {
  std::vector<VariableOptions> all = observations;
  all.insert(all.end(), disturbances.begin(), disturbances.end());
  all.insert(all.end(), actions.begin(), actions.end());
  return all;
}

}  // namespace inlier
