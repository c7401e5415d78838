#pragma once

#include <span>
#include <vector>

#include "grid.hpp"

// Finds the values that no plant gave. Each is marked with its fault, and stays in place.
namespace inlier::data {

/// Marks what is outside a variable's `valid` or, without that, codes such as -9999. This comes
/// before resampling, which would blend them with good values. Refuses counters.
void screen_samples(std::vector<Table>& tables, Reading& reading);

/// Marks the faults that show only beside a value's neighbours and the other columns, and the rows
/// in which an analyser's report is merely repeated. Cuts the grid at resets.
void screen_grid(Grid& grid, Reading& reading);

/// Whether the config itself says that an action may take a logged value.
bool within_bounds(double value, const VariableOptions& action);

/// How a series moves, in the respects that mark a counter.
struct Growth {
  static constexpr std::int64_t kRisesToAFall = 20;

  std::int64_t rises = 0;
  std::int64_t falls = 0;
  bool falls_to_start = true;  ///< Every fall is to near its least value.
  bool restarts = false;       ///< It falls where an episode or a file starts.
  bool steady = false;  ///< It nearly always rises by the same amount, as a row's number does.

  [[nodiscard]] bool counts(std::int64_t least_rises) const {
    return rises >= least_rises && falls_to_start && kRisesToAFall * falls <= rises &&
           (steady || !restarts);
  }
};

/// It stops early where the falls rule out a counter.
Growth growth_of(std::span<const Table> tables, int index);

}  // namespace inlier::data
