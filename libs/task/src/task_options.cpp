#include "inlier/task/task_options.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr std::size_t kMostSetpoints = 256;
constexpr double kLargest = 1e30;

std::vector<std::string> names_of(const std::vector<Variable>& variables) {
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &Variable::name);
  return names;
}

std::optional<int> place_of(const std::string& name, const std::vector<Variable>& among) {
  const auto found = std::ranges::find(among, name, &Variable::name);
  return found == among.end() ? std::nullopt : std::optional<int>(found - among.begin());
}

void require_rising(const Keys& key, std::optional<double> min, std::optional<double> max) {
  if (min && max && *min >= *max)
    throw InputError("{}: {} must be below the max, {}.", key.path_of("min"), *min, *max);
}

void read_range(Keys& key, std::optional<double>& min, std::optional<double>& max) {
  key("min", min, "").at_least(-kLargest).at_most(kLargest);
  key("max", max, "").at_least(-kLargest).at_most(kLargest);
  require_rising(key, min, max);
}

std::vector<Variable> read_setpoints(Json list, std::vector<std::string> taken,
                                     std::map<int, std::string>& columns) {
  if (!list.is_array()) list = Json::array({list});
  if (list.size() > kMostSetpoints)
    throw InputError("setpoints: {} are past the limit of {}.", list.size(), kMostSetpoints);
  std::vector<Variable> setpoints;
  for (const Json& item : list) {
    const std::string path = fmt::format("setpoints[{}]", setpoints.size());
    std::string name;
    std::optional<double> min;
    std::optional<double> max;
    Keys key(item.is_object() ? item : Json(), path);
    std::optional<std::string> column;
    key("name", name, "");
    read_range(key, min, max);
    key("column", column, "");
    key.finish();
    if (column) columns[static_cast<int>(setpoints.size())] = *column;
    if (name.empty() || !min || !max)
      throw InputError(R"({}: write it as {{"name": "goal", "min": 35, "max": 60}}.)", path);
    if (std::ranges::count(taken, name) > 0 || name.starts_with("next_"))
      throw InputError("{}: the name '{:.80}' is taken. Choose another.", path, name);
    taken.push_back(name);
    if (!std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }))
      throw InputError("{}.name: a reward can use only names of letters, digits and _.", path);
    setpoints.push_back(Variable::between(name, *min, *max));
  }
  return setpoints;
}

void read_bound(Keys& key, const std::string& name, const Json& given, std::optional<double>& fixed,
                std::string& schedule) {
  if (given.contains(name) && given[name].is_string()) {
    key(name, schedule, "");
  } else {
    key(name, fixed, "").at_least(-kLargest).at_most(kLargest);
  }
}

void read_limit(TaskOptions& options, const Spec& named, const std::string& name,
                const Json& given) {
  const std::string path = "limits." + name;
  Keys key(given, path);
  if (const std::optional<int> action = place_of(name, named.actions)) {
    if (given.contains("min") || given.contains("max"))
      throw InputError("{}: an action's min and max belong in data.actions.", path);
    std::optional<double> change;
    key("max_change", change, "").above(0);
    if (change && options.max_change.emplace(*action, *change).first->second != *change)
      throw InputError("{}: data.actions gives another max_change. Keep one of them.", path);
  } else if (const std::optional<int> observation = place_of(name, named.observations)) {
    TaskOptions::Bounds& bounds = options.limits.emplace_back(*observation);
    read_bound(key, "min", given, bounds.min, bounds.min_schedule);
    read_bound(key, "max", given, bounds.max, bounds.max_schedule);
    require_rising(key, bounds.min, bounds.max);
    key("margin", bounds.margin, "").above(0).at_most(kLargest);
    key.finish();
    if (!bounds.min && !bounds.max && bounds.min_schedule.empty() && bounds.max_schedule.empty())
      throw InputError(R"({}: give it a "min" or a "max".)", path);
  } else {
    throw InputError("limits: '{:.80}' is no observation or action. {}", name,
                     suggest(name, names_of(named.observations)));
  }
  key.finish();
}

std::map<int, double> read_safe_action(const Json& given, const Spec& named) {
  std::map<int, double> safe;
  if (given.is_null() || given == "hold") return safe;
  if (!given.is_object() || given.empty())
    throw InputError(R"(fallback: write "hold", or safe actions such as {{"Q1": 0}}.)");
  Keys key(given, "fallback");
  for (int j = 0; j < std::ssize(named.actions); ++j) {
    std::optional<double> value;
    key(named.actions[j].name, value, "");
    if (value) safe[j] = *value;
  }
  key.finish();
  return safe;
}

void read_reward(Keys& key, TaskOptions& options) {
  Json reward;
  key("reward", reward,
      "An expression over the names in data, next_NAME and last_NAME, or {\"column\": NAME} for a "
      "logged "
      "reward");
  if (reward.is_string()) {
    options.reward = reward.get<std::string>();
  } else if (reward.is_object()) {
    Keys inner(reward, "reward");
    inner("column", options.reward_column, "");
    inner.finish();
  }
}

}  // namespace

void TaskOptions::keys(Keys& key, const Spec& named) {
  read_reward(key, *this);
  Json given = Json::array();
  key("setpoints", given,
      "Values that the reward names and the operator gives at run time: objects with name, min, "
      "max, and the column that logged it");
  setpoints = read_setpoints(given, named.names(), setpoint_columns);

  for (int j = 0; j < std::ssize(named.actions); ++j) {
    if (named.actions[j].max_change > 0) max_change[j] = named.actions[j].max_change;
  }
  for (int j = 0; j < std::ssize(named.disturbances); ++j) {
    if (named.disturbances[j].ahead > 0) ahead[j] = named.disturbances[j].ahead;
  }
  given = Json::object();
  key("limits", given,
      "By name: an observation's min, max (numbers, or expressions over disturbances and "
      "set-points) and margin, or an action's max_change");
  if (!given.is_object()) throw InputError(R"(limits: write them as {{"T1": {{"max": 56}}}}.)");
  for (const auto& [name, bounds] : given.items()) read_limit(*this, named, name, bounds);

  given = nullptr;
  key("fallback", given,
      "What acts without a reading, and with this key outside the data too: safe actions by name, "
      "or \"hold\"");
  has_fallback = !given.is_null();
  holds_for_good = given == "hold";
  safe_action = read_safe_action(given, named);
  key("hold_steps", hold_steps,
      "For how long a failed reading holds the last action, before the safe one; 5 if absent")
      .at_least(0)
      .at_most(1e6);
  key("sensor_checks", sensor_checks,
      "False turns off the tests for readings that jump or stick; valid ranges still apply");
}

}  // namespace inlier
