#pragma once

#include "inlier/controller/controller.hpp"

namespace inlier {

/// The functions that Controller describes.
graph::Graph controller_graph(const graph::Graph& policy, const Spec& spec,
                              const Safeguards& safeguards);

/// What integral action adds to `chosen`, which is the policy's answer to `rows`.
graph::Value integral_action(const graph::Graph& policy, const Spec& spec,
                             const Safeguards& safeguards, graph::Value rows, graph::Value chosen);

}  // namespace inlier
