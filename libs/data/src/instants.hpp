#pragma once

#include <vector>

#include "cadence.hpp"
#include "reading.hpp"

namespace inlier::data {

/// The times of the rows that one table leads.
struct Instants {
  /// Rows [begin, end) of the leading table go forward in time within one episode. They give the
  /// instants [first, last).
  struct Run {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t first;
    std::int64_t last;
  };

  Table table;                ///< It has no series yet.
  Bulk<std::int32_t> logged;  ///< The leading table's row at each instant, or -1.
  /// Whether samples are taken at that instant give or take their jitter, and not anywhere between.
  std::vector<bool> scanned;
  std::vector<Run> runs;
  double step = 0;  ///< The usual one.
  double scan = 0;  ///< The period that jitter is a share of.
};

/// One instant for each scan of the series `index`: at its samples, and between those that are
/// stored on change.
Instants each_scan(const Table& lead, int index, const Cadence& cadence);

/// Instants `interval` apart, wherever the `scans` have no gap. Counts the gaps and lost rows.
Instants each_interval(const Instants& scans, double interval, Logs& logs);

}  // namespace inlier::data
