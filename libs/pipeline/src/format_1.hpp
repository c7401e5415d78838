#pragma once

#include <filesystem>

#include "inlier/controller/controller.hpp"

/// The migration of what format 1 stored: a policy's tensors, beside TorchScript that used them.
namespace inlier::format_1 {

/// From a training stage's tensors. Throws Error unless they are those of a built-in agent.
graph::Graph trained_policy(const Archive& weights, int window, int width);

/// From a run's policy.safetensors. It acts as it did, with no tests on its sensors. A part that
/// inlier did not write is left to the policy.pt in `folder`.
Controller controller(const Archive& stored, const std::filesystem::path& folder);

}  // namespace inlier::format_1
