#include "coverage_map.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "inlier/core/rng.hpp"
#include "selection.hpp"

namespace inlier::report {
namespace {

// For each cell, the nearest one with logged rows, by a breadth-first walk from all of those.
std::vector<int> nearest_logged(const Grid& grid, const std::vector<std::int64_t>& counts) {
  constexpr std::array<std::pair<int, int>, 4> kMoves = {{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
  std::vector<int> nearest(counts.size(), -1);
  std::vector<int> queue;
  for (int cell = 0; cell < std::ssize(counts); ++cell) {
    if (counts[cell] == 0) continue;
    nearest[cell] = cell;
    queue.push_back(cell);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int from = queue[next];
    for (const auto& [right, up] : kMoves) {
      const int column = from % grid.columns + right;
      const int row = from / grid.columns + up;
      if (column < 0 || column >= grid.columns || row < 0 || row >= grid.rows) continue;
      const int cell = row * grid.columns + column;
      if (nearest[cell] >= 0) continue;
      nearest[cell] = nearest[from];
      queue.push_back(cell);
    }
  }
  return nearest;
}

}  // namespace

std::vector<Zone> zones_of(const RunReport& run, ConstRows rows) {
  std::vector<Zone> zones(rows.rows(), Zone::inside);
  if (!run.region || zones.empty()) return zones;
  std::vector<float> depth(zones.size());
  std::vector<std::uint8_t> outside(zones.size());
  run.region(Matrix(rows.leftCols(run.spec.state_size())), depth, outside);
  for (std::size_t row = 0; row < zones.size(); ++row) {
    if (depth[row] > 0) zones[row] = Zone::margin;
    if (outside[row] != 0) zones[row] = Zone::outside;
  }
  return zones;
}

Bins::Bins(const RunReport& run, int index, int bins) : column(index), count(bins) {
  const auto [least, most] = std::ranges::minmax(run.logs->rows.col(column));
  low = least;
  high = most;
  const double span = high > low ? high - low : std::max(1.0, std::abs(low));
  // A path that runs away must not shrink the logs to a dot.
  const double lowest = low - span / 2;
  const double topmost = high + span / 2;
  for (const Matrix& path : run.paths) {
    for (const double value : path.col(column)) {
      if (value < low) low = std::max(value, lowest);
      if (value > high) high = std::min(value, topmost);
    }
  }
  const double room = span * (column < run.spec.state_size() ? 0.1 : 0.04);
  low -= room;
  high += room;
  if (run.spec.column(column).angle && span > std::numbers::pi) {
    high = std::numbers::pi;
    low = -high;
  }
}

int Bins::of(double value) const {
  const double place = (value - low) / (high - low) * count;
  return place > 0 ? static_cast<int>(std::min(place, count - 1.0)) : 0;
}

Axis Bins::axis(const Spec& spec) const {
  Axis result = axis_of(spec.column(column));
  result.low = low;
  result.high = high;
  return result;
}

CoverageMap::CoverageMap(const RunReport& run, const Bins& x, const Bins& y, int probes)
    : grid{x.low, x.high, y.low, y.high, x.count, y.count}, counts(x.count * y.count) {
  const Matrix& logged = run.logs->rows;
  std::vector<Eigen::Index> samples(counts.size() * probes);  // A reservoir for each cell.
  Rng rng(0);
  for (Eigen::Index row = 0; row < logged.rows(); ++row) {
    const int cell = y.of(logged(row, y.column)) * x.count + x.of(logged(row, x.column));
    const std::int64_t seen = counts[cell]++;
    const std::int64_t slot = seen < probes ? seen : rng.index(seen + 1);
    if (slot < probes) samples[cell * probes + slot] = row;
  }

  const std::vector<int> nearest = nearest_logged(grid, counts);
  Matrix states(x.count * probes, logged.cols());
  for (int y_bin = 0; y_bin < y.count; ++y_bin) {
    for (int at = 0; at < states.rows(); ++at) {
      // Probes start a little apart, or one odd row would draw a streak to the map's edge.
      const int aside = 2 * (at % probes - probes / 2);
      const int source = nearest[std::clamp(y_bin + aside, 0, y.count - 1) * x.count +
                                 std::clamp(at / probes + aside, 0, x.count - 1)];
      states.row(at) = logged.row(samples[source * probes + at % probes % counts[source]]);
      states(at, x.column) = static_cast<float>(x.centre(at / probes));
      states(at, y.column) = static_cast<float>(y.centre(y_bin));
    }
    const std::vector<Zone> found = zones_of(run, states);
    for (auto first = found.begin(); first != found.end(); first += probes) {
      zones.push_back(*std::min_element(first, first + probes));
    }
  }
}

std::vector<Zone> zones_along(const RunReport& run, const Bins& bins) {
  Matrix states = run.logs->rows.row(0).replicate(bins.count, 1);
  for (int bin = 0; bin < bins.count; ++bin) {
    states(bin, bins.column) = static_cast<float>(bins.centre(bin));
  }
  return zones_of(run, states);
}

void shade(Chart& chart, const Grid& grid, const std::vector<Zone>& zones, bool in_legend) {
  const auto tint = [&](Zone zone, Style style) {
    if (std::ranges::count(zones, zone) == 0) return;
    Chart::Mask mask(zones.size());
    std::ranges::transform(zones, mask.begin(), [&](Zone cell) { return cell == zone; });
    if (!in_legend) style.label.clear();
    chart.cells(grid, mask, style);
    if (zone == Zone::outside) {
      chart.outline(grid, std::move(mask), {style.label, style.colour, 1, 0.8});
    }
  };
  tint(Zone::margin, {.label = "Penalised margin", .colour = Colour::orange, .opacity = 0.22});
  tint(Zone::outside, {.label = "Out of the data", .colour = Colour::vermilion, .opacity = 0.2});
}

}  // namespace inlier::report
