#pragma once

#include <filesystem>
#include <memory>

#include "inlier/data/logs.hpp"
#include "inlier/nn/torchscript.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier {

/// The policy.pt in a run's folder.
std::unique_ptr<nn::ScriptPolicy> load_run_policy(const std::filesystem::path& folder);

/// The config.json in a run's folder.
Config load_run_config(const std::filesystem::path& folder, const Registry& registry);

/// Files with the columns of a run's own logs. Paths are relative to the working directory.
struct NewLogs {
  std::vector<std::string> files;
  std::vector<std::string> join;
};

/// Reads them as the run read its own. `further` columns follow the disturbances.
Logs read_new_logs(const Config& config, const NewLogs& logs,
                   const std::vector<VariableOptions>& further = {});

/// Shows the policy the last rows of `recent`, which has no set-points, so that its next forward()
/// continues from them.
void hand_over(nn::ScriptPolicy& policy, const Config& config, const Dataset& recent);

/// Throws InputError unless the policy's columns are the plant's, in the same order.
void require_same_columns(const Spec& policy, const Spec& plant);

/// Where a run was scored: its penalised world model, from held-out starts, or its own plant.
Registry::Environments::Recipe load_run_environment(const std::filesystem::path& folder,
                                                    const Registry& registry);

}  // namespace inlier
