#pragma once

#include <map>
#include <span>
#include <vector>

#include "table.hpp"

namespace inlier::data {

using Counts = std::map<std::string, std::int64_t>;

/// Merges tables that hold the same columns, and sorts each result by time.
std::vector<Table> merged_by_columns(std::vector<Table> tables);

/// Gives each row of `tables` the values that `other`, sorted by time, has at the same time.
/// Returns how many rows of `other` found no partner.
std::int64_t join(std::span<Table> tables, const Table& other, double interval);

/// `table` at steps of `options.interval`, with the columns of the `others` (sorted by time).
/// States are interpolated at each instant; actions and rewards are averaged over each step.
/// Counts in `cuts` the steps in time that it does not bridge.
Table resampled(const Table& table, std::span<const Table> others, const DataOptions& options,
                Counts& cuts);

}  // namespace inlier::data
