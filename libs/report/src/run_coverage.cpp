#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "coverage_map.hpp"
#include "run_sections.hpp"
#include "selection.hpp"

namespace inlier::report {
namespace {

using Pair = std::pair<int, int>;

// The region's columns come first, so that the map is exact wherever it can be.
std::vector<Pair> pairs_to_draw(const RunReport& run) {
  const Spec& spec = run.spec;
  const std::vector<int> columns =
      most_moved(run, run.region ? run.region_columns : indices(0, spec.first_forecast()), 8);
  if (columns.size() == 1) {
    std::vector<int> others = indices(0, spec.observation_size());
    std::erase(others, columns[0]);
    if (others.empty()) others = indices(spec.state_size(), spec.width());
    if (others.empty()) return {};
    return {{columns[0], most_moved(run, others, 1)[0]}};
  }
  std::vector<Pair> pairs;
  for (std::size_t at = 0; at < columns.size(); at += 2) {
    pairs.emplace_back(columns[at], columns[(at + 1) % columns.size()]);
  }
  return pairs;
}

// Layers of grey, which add up where rows are many.
void draw_logs(Chart& chart, const CoverageMap& map) {
  constexpr int kShades = 4;
  const auto most = static_cast<double>(std::ranges::max(map.counts));
  for (int level = 0; level < kShades; ++level) {
    const double least = std::pow(most, static_cast<double>(level) / kShades);
    Chart::Mask mask(map.counts.size());
    std::ranges::transform(map.counts, mask.begin(),
                           [&](std::int64_t count) { return static_cast<double>(count) >= least; });
    chart.cells(map.grid, std::move(mask),
                {.label = "Logged rows (darker: more)", .colour = Colour::grey, .opacity = 0.2});
  }
}

// The rows of the paths that are drawn, and where the region puts each.
struct JudgedPath {
  Matrix rows;
  std::vector<Zone> zones;
};

void draw_paths(Chart& chart, const RunReport& run, const std::vector<JudgedPath>& paths,
                Pair pair) {
  struct Dots {
    Chart::Values x;
    Chart::Values y;
  } starts, ends, strays;
  // The last row holds no action.
  const int unused = pair.second < run.spec.state_size() ? 0 : 1;
  for (const JudgedPath& path : paths) {
    const Eigen::Index length = path.rows.rows() - unused;
    if (length == 0) continue;
    const Chart::Values x = column_values(path.rows.topRows(length), pair.first);
    const Chart::Values y = column_values(path.rows.topRows(length), pair.second);
    const auto mark = [&](Dots& dots, Eigen::Index row) {
      dots.x.push_back(x[row]);
      dots.y.push_back(y[row]);
    };
    chart.line(x, y, {.label = "Policy", .width = 1.4, .opacity = 0.85});
    mark(starts, 0);
    mark(ends, length - 1);
    for (Eigen::Index row = 0; row < length; ++row) {
      if (path.zones[row] == Zone::outside) mark(strays, row);
    }
  }
  const auto draw = [&](const Dots& dots, Style style) {
    if (!dots.x.empty()) chart.scatter(dots.x, dots.y, std::move(style));
  };
  draw(strays, {.label = "Step out of the data", .colour = Colour::vermilion, .width = 2.6});
  draw(starts, {.label = "Start", .width = 3.6});
  draw(ends, {.label = "End", .colour = Colour::ink, .width = 3.6});
}

Figure map_figure(const RunReport& run, Pair pair, const std::vector<JudgedPath>& paths,
                  bool alone) {
  // Cells grow where rows are few, so that the logs still read as an area.
  const double fitting = std::sqrt(static_cast<double>(run.logs->rows.rows())) / 2.5;
  const int rows = std::clamp(static_cast<int>(fitting), 30, alone ? 64 : 40);
  const int columns = alone ? rows * 12 / 5 : rows * 3 / 2;
  const Bins x(run, pair.first, columns);
  const Bins y(run, pair.second, rows);
  const bool exact = run.region_columns.size() <= 2;
  const CoverageMap map(run, x, y, exact ? 1 : 3);

  Chart chart({x.axis(run.spec), y.axis(run.spec), alone ? 1060 : 520, alone ? 460 : 350});
  if (run.region && run.region_columns.size() == 1) {
    const Bins fine(run, pair.first, 500);
    shade(chart, {x.low, x.high, y.low, y.high, fine.count, 1}, zones_along(run, fine), true);
  } else {
    shade(chart, map.grid, map.zones, true);
  }
  draw_logs(chart, map);
  draw_paths(chart, run, paths, pair);
  return {.chart = std::move(chart)};
}

// Logged values as bars and the policy's as a line, each scaled to its own peak.
Figure spread_figure(const RunReport& run, int column, int width) {
  const Bins bins(run, column, 48);
  Chart::Values centres(bins.count);
  for (int bin = 0; bin < bins.count; ++bin) centres[bin] = bins.centre(bin);
  const auto tally = [&](ConstRows rows, Chart::Values& counts) {
    for (const float value : rows.col(column)) counts[bins.of(value)] += std::isfinite(value);
  };
  Chart::Values logged(bins.count);
  Chart::Values visited(bins.count);
  tally(run.logs->rows, logged);
  for (const Matrix& path : run.paths) tally(path.topRows(path.rows() - 1), visited);
  for (Chart::Values* counts : {&logged, &visited}) {
    const double peak = std::ranges::max(*counts);
    for (double& count : *counts) count /= peak;
  }

  Chart chart({bins.axis(run.spec), {.ticks = Ticks::none, .low = 0, .high = 1.08}, width, 140});
  if (run.region && run.region_columns == std::vector{column}) {
    const Bins fine(run, column, 300);
    shade(chart, {fine.low, fine.high, 0, 1.08, fine.count, 1}, zones_along(run, fine), false);
  }
  chart.bars(centres, logged, (bins.high - bins.low) / bins.count,
             {.colour = Colour::grey, .opacity = 0.55});
  chart.line(centres, visited);
  return {.chart = std::move(chart)};
}

std::string region_sentence(const RunReport& run, std::size_t maps) {
  if (!run.region) return "";
  const std::vector<int>& columns = run.region_columns;
  const auto name = [&](int at) { return name_of(run.spec.column(columns[at])); };
  if (columns.size() <= 2) {
    return fmt::format(" The flagged region depends on {}{} alone, so this map shows all of it.",
                       name(0), columns.size() == 2 ? " and " + name(1) : "");
  }
  return fmt::format(
      " The flagged region depends on {}, and each map shows two{}. A cell is tinted where it is "
      "flagged even with the other columns as in nearby logged rows. So a point in a clear cell "
      "can still be out of the data: red dots mark the policy's steps that are, judged on every "
      "column.",
      counted(std::ssize(columns), "column"),
      columns.size() > 2 * maps ? ", from those where the policy strays most from the logs' mean"
                                : "");
}

}  // namespace

void add_coverage(Page& page, const RunReport& run) {
  if (!run.logs || run.logs->rows.rows() == 0) return;
  page.section("What the logs cover");

  const PathSample sample(run, 12, 3000);
  std::vector<JudgedPath> paths;
  paths.reserve(sample.paths.size());
  for (const Matrix& path : sample.paths) paths.push_back({path, zones_of(run, path)});
  const std::vector<Pair> pairs = pairs_to_draw(run);
  std::vector<Figure> maps;
  maps.reserve(pairs.size());
  for (const Pair& pair : pairs) maps.push_back(map_figure(run, pair, paths, pairs.size() == 1));
  if (!maps.empty()) {
    page.paragraph(fmt::format(
        "The world model can be trusted only where the plant was logged.{}{}",
        paths.empty() ? "" : fmt::format(" Lines show {} in that model.", sample.description),
        region_sentence(run, maps.size())));
    page.figures(maps, maps.size() == 1 ? 1 : 2);
  }

  const Panels panels(run);
  std::vector<Figure> spreads;
  spreads.reserve(panels.columns.size());
  for (const int column : panels.columns) {
    // Set-points were drawn for training, not logged.
    if (column >= run.spec.measured_size() && column < run.spec.state_size()) continue;
    spreads.push_back(spread_figure(run, column, panels.width));
  }
  const int logged = run.spec.plant().width();
  page.paragraph(fmt::format(
      "Time spent at each value{}: in the logs (bars){}.",
      std::ssize(spreads) < logged
          ? fmt::format(", for {} of {}", spreads.size(), counted(logged, "column"))
          : "",
      paths.empty() ? "" : " and under the policy (line), each scaled to its own peak"));
  page.figures(spreads, panels.across);
}

}  // namespace inlier::report
