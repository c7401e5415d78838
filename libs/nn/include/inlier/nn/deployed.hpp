#pragma once

#include <optional>

#include "inlier/core/script.hpp"
#include "inlier/core/spec.hpp"

namespace inlier::nn {

/// The version of the members and tensors in policy.pt and dynamics.pt.
inline constexpr int kExportFormat = 1;

/// Everything in policy.pt: `forward`, `reset`, `act` and, given a region, `in_data`, around a
/// Policy's script. Its actions stay within bounds for any input.
Script deployed_policy(const Spec& spec, int window, const Script& policy,
                       const std::optional<Script>& region);

/// Adds the format's version and the columns, as texts.
void describe_export(Script& script, const Spec& spec);

}  // namespace inlier::nn
