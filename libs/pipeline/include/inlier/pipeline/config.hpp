#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "inlier/agents/polish.hpp"
#include "inlier/core/registry.hpp"
#include "inlier/core/settings.hpp"
#include "inlier/data/options.hpp"
#include "inlier/task/penalty.hpp"
#include "inlier/task/task_options.hpp"

namespace inlier {

/// The config's `rollouts` object: the episodes that an agent learns from.
struct RolloutOptions {
  std::optional<int> steps;
  std::optional<double> action_offset;
  std::optional<int> action_delay;
  std::optional<int> history;
  std::optional<double> trim;
  void keys(Keys& key);
};

/// A whole config, checked as far as it can be without the logs.
struct Config {
  /// Throws InputError for the first fault. Paths in `json` are relative to `base`.
  Config(const Json& json, const std::filesystem::path& base, const Registry& registry);

  /// Every key with its default filled in; those still to be chosen from the data are null.
  Json resolved;
  std::vector<KeyHelp> help;
  std::filesystem::path folder;
  std::int64_t seed = 1;
  double discount = 0;
  bool discount_is_given = false;  ///< Otherwise a long dead time may raise it.
  Registry::Agents::Recipe agent;

  /// Set for an on-line run, which has none of what follows.
  std::optional<Registry::Environments::Recipe> env;

  DataOptions data;
  TaskOptions task;
  RegionOptions region;
  Registry::Densities::Recipe density;
  PenaltyOptions penalty;
  Registry::WorldModels::Recipe dynamics;
  RolloutOptions rollouts;
  Polish::Options polish;
  std::optional<double> trust;
  std::optional<std::string> incumbent;
};

/// Reads a config file, and applies each `key.path=JSON` of `settings` to it.
Config load_config(const std::filesystem::path& file, const std::vector<std::string>& settings,
                   const Registry& registry);

/// `env` is an object like the config's, or just a kind.
Registry::Environments::Recipe parse_environment(const std::string& env, const Registry& registry);

}  // namespace inlier
