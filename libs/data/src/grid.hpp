#pragma once

#include <cstdint>
#include <vector>

#include "reading.hpp"

namespace inlier::data {

/// How a row stands to the one before.
enum class Link : std::uint8_t { follows, starts, after_loss, gap, short_step, step_back, reset };

/// The reason under which rows that data.where excludes are counted.
constexpr const char* kExcluded = "where";

/// All wanted series at common instants, with the rows of all files end to end.
struct Grid {
  std::vector<Series> columns;
  Bulk<double> time;  ///< Empty where the logs have none.
  Basis basis = Basis::number;
  std::vector<Link> links;
  std::vector<bool> terminal;
  std::vector<bool> excluded;  ///< By data.where.
  bool simulated = false;
  bool marks_episodes = false;  ///< The logs themselves say where episodes end.

  [[nodiscard]] std::int64_t rows() const { return std::ssize(links); }
};

/// Puts the series of `tables` on one grid, and sets the logs' interval. The rows are the scans of
/// the observation that is logged most often, unless an interval is given or they are uneven.
Grid on_grid(std::vector<Table> tables, Reading& reading);

/// Moves a column by `rows` within each unbroken stretch.
void shift_column(Grid& grid, int column, int rows);

}  // namespace inlier::data
