#pragma once

#include <vector>

#include "table.hpp"

namespace inlier::data {

/// Why a row that has no place in time is dropped.
const char* reason_without_time(Flaw flaw);

/// Cuts `tables` into episodes at `logs.data.interval`. Fills in the rest of `logs.data`, and
/// counts what was dropped and cut.
void assemble(std::vector<Table> tables, const DataOptions& options, Logs& logs);

}  // namespace inlier::data
