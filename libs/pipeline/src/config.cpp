#include "inlier/pipeline/config.hpp"

#include "inlier/core/files.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

// Lets a function stand where Keys::section wants an options struct.
template <class Read>
void section(Keys& key, const std::string& name, Read read) {
  struct {
    Read& function;
    void keys(Keys& inner) { function(inner); }
  } options{read};
  key.section(name, options);
}

// The columns as the config names them, before any log is read.
Spec named_columns(const DataOptions& data) {
  Spec named;
  for (const auto& variable : data.observations) named.observations.push_back({variable.name});
  for (const auto& variable : data.disturbances)
    named.disturbances.push_back({.name = variable.name, .ahead = variable.ahead});
  for (const auto& variable : data.actions)
    named.actions.push_back({.name = variable.name, .max_change = variable.max_change.value_or(0)});
  return named;
}

// Whoever gives one of the LSTM's keys, and no kind, means the LSTM.
const char* default_dynamics_kind(const Json& json) {
  for (const char* name : {"units", "window", "linear", "updates", "batch", "rate", "backend"}) {
    if (json.contains("dynamics") && json["dynamics"].contains(name)) return "lstm";
  }
  return "auto";
}

void read_offline_keys(Keys& key, const Json& json, Config& config, const Registry& registry) {
  key.section("data", config.data);
  const Spec named = named_columns(config.data);
  config.task.keys(key, named);
  section(key, "density", [&](Keys& inner) {
    config.region.keys(inner);
    config.density = registry.densities.read(inner, default_density_kind(config.region, named));
  });
  key.section("penalty", config.penalty);
  section(key, "dynamics", [&](Keys& inner) {
    config.dynamics = registry.world_models.read(inner, default_dynamics_kind(json));
  });
  key.section("rollouts", config.rollouts);
  key.section("polish", config.polish);
  key("trust", config.trust,
      "Which candidate is exported, from 0 (a clone of the logged controller) to 1 (as far as the "
      "models lead); by default the boldest that the evidence supports")
      .at_least(0)
      .at_most(1);
  key("incumbent", config.incumbent,
      "A run whose controller is on the plant now, and must be beaten; by default the one that "
      "this run replaces in its folder, and \"\" for none");
}

}  // namespace

void RolloutOptions::keys(Keys& key) {
  key("steps", steps, "The length of a training rollout").at_least(1).at_most(1e6);
  key("action_delay", action_delay, "The longest hidden delay of the actions, in steps")
      .at_least(0)
      .at_most(1024);
  key("action_offset", action_offset,
      "The largest hidden offset on an action, as a share of its range; its gain varies twice as "
      "much")
      .at_least(0)
      .at_most(1);
  key("history", history, "The rows of history that the policy sees").at_least(1).at_most(1024);
  key("trim", trim, "The most that the offset's trim adds to an action, as a share of its range")
      .at_least(0)
      .at_most(1);
}

Config::Config(const Json& json, const fs::path& base, const Registry& registry)
    : folder(fs::absolute(base / "").lexically_normal()) {
  Keys key(json, "");
  if (json.contains("env")) {
    for (const char* name :
         {"data", "reward", "setpoints", "limits", "fallback", "hold_steps", "sensor_checks",
          "density", "penalty", "dynamics", "rollouts", "polish", "trust", "incumbent"}) {
      if (!json.contains(name)) continue;
      throw InputError(
          "'{}' has no use beside 'env': a built-in plant brings its own reward and "
          "needs no logs. Remove one of the two.",
          name);
    }
    section(key, "env", [&](Keys& inner) { env = registry.environments.read(inner, ""); });
  } else {
    read_offline_keys(key, json, *this, registry);
  }
  section(key, "agent", [&](Keys& inner) { agent = registry.agents.read(inner, "sac"); });
  discount = agent.discount;
  discount_is_given = json.contains("discount") && !json["discount"].is_null();
  key("discount", discount,
      "Shared by agent and penalty; the agent's own by default, or more for a long dead time")
      .at_least(0)
      .below(1);
  key("seed", seed, "Decides every random draw").at_least(0);
  key.finish();
  resolved = key.resolved();
  help = key.help();

  if (env) return;
  if (!json.contains("data")) {
    throw InputError("the config needs 'data' (logs to learn from) or 'env' (a built-in plant).");
  }
  if (polish.updates > 0 && !dynamics.traits.has_slopes) {
    throw InputError(
        "polish.updates: polishing needs a world model with slopes, such as the LSTM. Leave the "
        "key out.");
  }
  if (!task.limits.empty() && penalty.parsed_schedule() == PenaltySchedule::lagrange) {
    throw InputError(
        "penalty.schedule: lagrange drops the penalty while the policy stays in the data, and "
        "with it the limits. Use ramp or constant.");
  }
  if (task.reward.empty() && !task.reward_column) {
    throw InputError(
        "reward: give an expression such as \"-abs(T1 - 50)\", or {{\"column\": NAME}}.");
  }
}

Config load_config(const fs::path& file, const std::vector<std::string>& settings,
                   const Registry& registry) {
  if (std::error_code error; fs::file_size(file, error) > kMostJsonBytes && !error) {
    throw InputError("{}: it is past the limit of 4 MiB for a config.", file.string());
  }
  Json json = parse_json(read_file(file), file.string());
  for (const std::string& setting : settings) apply_setting(json, setting);
  return {json, fs::absolute(file).parent_path(), registry};
}

Registry::Environments::Recipe parse_environment(const std::string& env, const Registry& registry) {
  Keys key(env.starts_with('{') ? parse_json(env, "ENV") : Json{{"kind", env}}, "env");
  auto recipe = registry.environments.read(key, "");
  key.finish();
  return recipe;
}

}  // namespace inlier
