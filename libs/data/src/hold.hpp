#pragma once

#include <span>

#include "instants.hpp"

// A series' value at given instants. No later sample counts, beyond the jitter of one scan.
namespace inlier::data {

/// One series' samples from several tables, in order of time. The tables lose that series.
Table merged(std::span<Table* const> tables, int index);

/// The series `index` at `instants`. `table` either leads them, or is merged. A state is its last
/// sample while that holds; an action or a reward is averaged over the step that follows.
Series held_at(const Instants& instants, const Table& table, bool leads, int index,
               const Wanted& wanted, const Cadence& cadence);

}  // namespace inlier::data
