#pragma once

#include "table.hpp"

namespace inlier::data {

/// How a series' samples come, judged from the first of them. Times are in its table's units.
struct Cadence {
  double step = 0;  ///< The median; 0 where it has one sample.
  double scan = 0;  ///< The step, or for values stored on change the period of their scanning.
  double longest = 0;
  std::int64_t steps = 0;  ///< That were looked at.
  bool regular = false;    ///< Most steps are the usual one.
  bool even = false;       ///< Most steps are whole scans.
  bool on_change = false;  ///< Where a sample is lacking, the value had not moved.
  bool stepwise = false;   ///< Most moves are of one size, as a switch's or a coarse sensor's are.
};

Cadence cadence_of(const Table& table, int index, const Wanted& wanted);

}  // namespace inlier::data
