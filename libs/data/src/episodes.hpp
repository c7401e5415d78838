#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "source.hpp"

// What the formats that store whole episodes share: Minari and D4RL.
namespace inlier::data {

/// A source with the columns `names`, then `episode` and `terminal`.
Source episodic_source(std::string file, std::vector<std::string> names);

/// Appends an episode of `rows` rows to what is read from such a source. `values` gives a named
/// column's values; where they end early, as actions do, the rest are missing.
void append_episode(Cells& cells, const Source& source, std::span<const Request> requests,
                    std::int64_t rows, bool terminated,
                    const std::function<std::vector<double>(int column)>& values);

/// The `names` that are `prefix` and a number, in the order of the numbers.
std::vector<std::string> numbered(std::vector<std::string> names, std::string_view prefix);

}  // namespace inlier::data
