#pragma once

#include <cstdint>
#include <vector>

#include "inlier/report/run_report.hpp"

namespace inlier::report {

enum class Zone : std::uint8_t { inside, margin, outside };

/// rows: [B, n + d or more]. All are inside where the run has no region.
std::vector<Zone> zones_of(const RunReport& run, ConstRows rows);

/// Equal bins over one column: its logged range, and some room around it for paths and margins.
struct Bins {
  Bins(const RunReport& run, int index, int bins);

  /// What lies beyond the range falls in the nearest bin, and NaN in the first.
  [[nodiscard]] int of(double value) const;
  [[nodiscard]] double centre(int bin) const { return low + (bin + 0.5) * (high - low) / count; }
  [[nodiscard]] Axis axis(const Spec& spec) const;

  int column;
  int count;
  double low;
  double high;
};

/// The logs and the region, seen along two columns.
struct CoverageMap {
  /// A cell's zone is the best that it reaches with the other columns taken from any of `probes`
  /// logged rows near it.
  CoverageMap(const RunReport& run, const Bins& x, const Bins& y, int probes);

  Grid grid;
  std::vector<std::int64_t> counts;  ///< Logged rows in each cell.
  std::vector<Zone> zones;
};

/// The zone of each bin of the one column that the region reads.
std::vector<Zone> zones_along(const RunReport& run, const Bins& bins);

/// Tints the margin, and what is out of the data.
void shade(Chart& chart, const Grid& grid, const std::vector<Zone>& zones, bool in_legend);

}  // namespace inlier::report
