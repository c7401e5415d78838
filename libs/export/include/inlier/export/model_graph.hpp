#pragma once

#include <string>

#include "inlier/controller/controller.hpp"

namespace inlier::exports {

/// The mean of a world model's members, from its dynamics.safetensors. With n observations, k
/// disturbances and actions, and a window of W, the graph has:
///
///     record(past[W, n + k], row[1, n + k], started) -> rows[W, n + k]
///     read(row, memory)      -> memory, for each of those rows from the oldest, starting from
///     zeros predict(rows, memory)  -> next_observation[1, n] in_data(row)           -> 0 or 1, by
///     the region of `controller`
///
/// Until it has `started`, the plant has rested at `row`. Values have their offsets subtracted.
/// Throws InputError, naming `source`, for a model that it cannot describe.
graph::Graph model_graph(const Archive& dynamics, const Controller& controller,
                         const std::string& source);

/// The signals of a model's row: observations, disturbances, and then actions.
std::vector<Nameplate::Signal> model_signals(const Controller& controller);
/// Their logged means, less their offsets.
std::vector<float> model_means(const Controller& controller);

}  // namespace inlier::exports
