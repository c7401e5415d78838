#pragma once

#include <filesystem>
#include <memory>

#include "inlier/controller/running_controller.hpp"
#include "inlier/data/logs.hpp"
#include "inlier/pipeline/config.hpp"
#include "inlier/world_model/fitted_models.hpp"

namespace inlier {

/// The controller in a run's folder, of this release's format or an earlier one.
std::shared_ptr<const Controller> load_controller(const std::filesystem::path& folder);

/// Throws InputError if its verdict is do-not-deploy. `remedy` is how the caller's user insists.
void require_deployable(const Controller& controller, const std::filesystem::path& folder,
                        std::string_view remedy = "add --force");

/// The config.json in a run's folder.
Config load_run_config(const std::filesystem::path& folder, const Registry& registry);

/// The models in a run's folder, on an excerpt of its logs, and the held-out rows of that.
std::pair<FittedModels, Part> load_models(const Config& config,
                                          const std::filesystem::path& folder);

/// Files with the columns of a run's own logs. Paths are relative to the working directory.
struct NewLogs {
  std::vector<std::string> files;
  std::vector<std::string> join;
};

/// Reads them as the run read its own. `further` columns follow the disturbances.
Logs read_new_logs(const Config& config, const NewLogs& logs,
                   const std::vector<VariableOptions>& further = {});

/// Throws InputError, naming `file`, if rows `interval` seconds apart are not the controller's
/// steps.
void require_same_interval(const Controller& controller, double interval, const std::string& file);

/// A Dataset's row in the log's own units, which are those that a controller takes.
std::vector<double> in_log_units(const Controller& controller, std::span<const float> row);

/// The state that continues from the end of `logs`, with the action that the plant has now.
RunningController::State hand_over(RunningController& running, const Config& config,
                                   const NewLogs& logs);

/// Throws InputError unless the policy's columns are the plant's, in the same order.
void require_same_columns(const Spec& policy, const Spec& plant);

/// Where a run was scored: its penalised world model, from held-out starts, or its own plant.
Registry::Environments::Recipe load_run_environment(const std::filesystem::path& folder,
                                                    const Registry& registry);

}  // namespace inlier
