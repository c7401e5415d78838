#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "inlier/controller/supervisor.hpp"
#include "inlier/core/registry.hpp"

namespace inlier {

struct LiveRequest {
  /// A run's folder; or a config, to log and test a plant that has no controller yet.
  std::filesystem::path source;
  bool control = false;
  std::filesystem::path plan;  ///< A test plan to play, or empty.
  bool force = false;          ///< Accept a do-not-deploy run.
};

struct LiveJob {
  Supervisor supervisor;
  /// What a link must supply, and how the config reads a log:
  ///
  ///     {"interval" (0 if unknown), "inputs": [{"name", "column"}], "setpoints": [NAME],
  ///      "actions": [{"name", "column", "min", "max"}], "time", "episode", "terminal", "decimal"}
  ///
  /// The inputs are the supervisor's, so a config's have no set-points. What is not known is null.
  Json columns;
};

/// Throws InputError for whatever can be refused without the plant.
LiveJob prepare_live(const LiveRequest& request, const Registry& registry);

}  // namespace inlier
