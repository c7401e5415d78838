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

void read_reward(Keys& key, Config& config) {
  Json reward;
  key("reward", reward,
      "An expression over the names in data and next_NAME, or {\"column\": NAME} for a logged "
      "reward");
  if (reward.is_string() && !reward.get<std::string>().empty()) {
    config.reward = reward.get<std::string>();
  } else if (reward.is_object()) {
    Keys inner(reward, "reward");
    inner("column", config.reward_column, "");
    inner.finish();
  }
}

void read_offline_keys(Keys& key, Config& config, const Registry& registry) {
  key.section("data", config.data);
  read_reward(key, config);
  config.control.keys(key, config.data);
  section(key, "density", [&](Keys& inner) {
    config.region.keys(inner);
    Spec shape;
    for (const auto& variable : config.data.observations)
      shape.observations.push_back({variable.name});
    for (const auto& variable : config.data.disturbances)
      shape.disturbances.push_back({variable.name});
    config.density = registry.densities.read(inner, default_density_kind(config.region, shape));
  });
  key.section("penalty", config.penalty);
  key.section("dynamics", config.dynamics);
  key.section("rollouts", config.rollouts);
  key.section("polish", config.polish);
}

}  // namespace

void DynamicsOptions::keys(Keys& key) {
  key("kind", kind, "lstm, or torchscript for a model of your own").one_of({"lstm", "torchscript"});
  if (kind == "lstm") return lstm.keys(key);
  key("file", file, "A scripted or traced module");
  key("window", window, "Its rows of history, where it has no 'window' attribute")
      .at_least(1)
      .at_most(1024);
  if (file.empty()) throw InputError("dynamics.file is missing: name the TorchScript file.");
}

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
    for (const char* name : {"data", "reward", "setpoints", "limits", "fallback", "density",
                             "penalty", "dynamics", "rollouts", "polish"}) {
      if (!json.contains(name)) continue;
      throw InputError(
          "'{}' has no use beside 'env': a built-in plant brings its own reward and "
          "needs no logs. Remove one of the two.",
          name);
    }
    section(key, "env", [&](Keys& inner) { env = registry.environments.read(inner, ""); });
  } else {
    read_offline_keys(key, *this, registry);
  }
  section(key, "agent", [&](Keys& inner) { agent = registry.agents.read(inner, "sac"); });
  discount = agent.discount;
  key("discount", discount, "Shared by agent and penalty; the agent's own by default")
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
  if (polish.updates > 0 && dynamics.kind != "lstm") {
    throw InputError("polish.updates: polishing needs the LSTM world model. Leave the key out.");
  }
  if (reward.empty() && !reward_column) {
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
