#pragma once

#include <filesystem>
#include <memory>

#include "inlier/core/registry.hpp"
#include "inlier/nn/torchscript.hpp"

namespace inlier {

/// The policy.pt in a run's folder.
std::unique_ptr<nn::ScriptPolicy> load_run_policy(const std::filesystem::path& folder);

/// Throws InputError unless the policy's columns are the plant's, in the same order.
void require_same_columns(const Spec& policy, const Spec& plant);

/// Where a run was scored: its penalised world model, from held-out starts, or its own plant.
Registry::Environments::Recipe load_run_environment(const std::filesystem::path& folder,
                                                    const Registry& registry);

}  // namespace inlier
