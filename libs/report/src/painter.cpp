#include "painter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>

namespace inlier::report {
namespace {

constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                 "#cc79a7", "#56b4e9", "#7b8794", "#1f2933"};

struct Point {
  double x;
  double y;

  [[nodiscard]] bool drawable() const { return !std::isnan(x) && !std::isnan(y); }
};

// Of successive points in one column of pixels, keeps the highest, the lowest and the last, which
// draw the same picture.
std::vector<Point> simplified(const std::vector<Point>& points) {
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(first, points.end(), [&](const Point& point) {
      return std::floor(point.x) != std::floor(first->x);
    });
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::y);
    for (const auto point : {first, std::min(low, high), std::max(low, high), end - 1}) {
      if (kept.empty() || std::hypot(point->x - kept.back().x, point->y - kept.back().y) > 0.4) {
        kept.push_back(*point);
      }
    }
    first = end;
  }
  return kept;
}

// Appends the points as one stroke, and clears them. A lone point becomes a dot.
void stroke(std::vector<Point>& points, std::string& path) {
  const std::vector<Point> kept = simplified(std::exchange(points, {}));
  for (const Point& point : kept) {
    path += fmt::format("{}{:.1f} {:.1f}", &point == kept.data() ? 'M' : ' ', point.x, point.y);
  }
  if (kept.size() == 1) path += "h0";
}

// What to add to `to` so that it is reached from `from` the short way round.
double turn(const Scale& scale, double from, double to) {
  constexpr double kPi = std::numbers::pi;
  return scale.wraps() && std::abs(to - from) > kPi ? std::copysign(2 * kPi, from - to) : 0;
}

// Calls `visit(begin, end)` for each longest run in [0, count) where `holds`.
void for_runs(int count, const auto& holds, const auto& visit) {
  for (int begin = 0; begin < count; ++begin) {
    int end = begin;
    while (end < count && holds(end)) ++end;
    if (end > begin) visit(begin, end);
    begin = end;
  }
}

}  // namespace

std::string Painter::element(const Chart::Layer& layer, std::string_view path) {
  using Mark = Chart::Mark;
  if (path.empty()) return {};
  const Style& style = layer.style;
  const char* colour = kColours.at(static_cast<std::size_t>(style.colour));
  const double opacity = style.opacity * (layer.mark == Mark::band ? 0.18 : 1);
  const bool filled =
      layer.mark == Mark::band || layer.mark == Mark::bars || layer.mark == Mark::cells;
  const std::string paint = filled ? fmt::format(R"(fill="{}")", colour)
                                   : fmt::format(R"(stroke="{}" stroke-width="{:.3g}")", colour,
                                                 style.width * (layer.mark == Mark::dots ? 2 : 1));
  return fmt::format(R"(<path {}{}{} d="{}"/>)", paint,
                     opacity < 1 ? fmt::format(R"( opacity="{:.2g}")", opacity) : "",
                     style.dashed ? R"( stroke-dasharray="4 5")" : "", path);
}

std::string Painter::swatch(const Chart::Layer& layer) {
  using Mark = Chart::Mark;
  if (layer.mark == Mark::dots) return element(layer, "M11 6h0");
  const bool filled =
      layer.mark == Mark::band || layer.mark == Mark::bars || layer.mark == Mark::cells;
  return element(layer, filled ? "M0 0h22v12H0z" : "M1 6h20");
}

std::string Painter::line(const Chart::Layer& layer) const {
  std::string path;
  std::vector<Point> points;
  for (std::size_t index = 0; index < layer.x.size(); ++index) {
    const double x = layer.x[index];
    const double y = layer.y[index];
    const Point point{x_.pixel(x), y_.pixel(y)};
    if (!point.drawable()) {
      stroke(points, path);
      continue;
    }
    if (!points.empty()) {
      const Point last{layer.x[index - 1], layer.y[index - 1]};
      const Point shift{turn(x_, last.x, x), turn(y_, last.y, y)};
      if (shift.x != 0 || shift.y != 0) {
        points.push_back({x_.pixel(x + shift.x), y_.pixel(y + shift.y)});
        stroke(points, path);
        points.push_back({x_.pixel(last.x - shift.x), y_.pixel(last.y - shift.y)});
      }
    }
    points.push_back(point);
  }
  stroke(points, path);
  return path;
}

std::string Painter::band(const Chart::Layer& layer) const {
  const auto low = [&](int at) { return Point{x_.pixel(layer.x[at]), y_.pixel(layer.y[at])}; };
  const auto high = [&](int at) { return Point{x_.pixel(layer.x[at]), y_.pixel(layer.y_end[at])}; };
  std::string path;
  for_runs(
      static_cast<int>(layer.x.size()),
      [&](int at) { return low(at).drawable() && high(at).drawable(); },
      [&](int begin, int end) {
        std::vector<Point> points;
        for (int at = begin; at < end; ++at) points.push_back(low(at));
        for (int at = end - 1; at >= begin; --at) points.push_back(high(at));
        stroke(points, path);
      });
  return path;
}

std::string Painter::dots(const Chart::Layer& layer) const {
  const double pitch = std::max(1.0, layer.style.width);  // Nearer dots hide each other.
  std::set<std::pair<int, int>> taken;
  std::string path;
  for (std::size_t index = 0; index < layer.x.size(); ++index) {
    const Point point{x_.pixel(layer.x[index]), y_.pixel(layer.y[index])};
    if (point.drawable() && taken.emplace(point.x / pitch, point.y / pitch).second) {
      path += fmt::format("M{:.1f} {:.1f}h0", point.x, point.y);
    }
  }
  return path;
}

std::string Painter::bars(const Chart::Layer& layer) const {
  // A logarithmic axis has no zero, so there a bar rises from below the frame.
  const double base = std::isnan(y_.pixel(0)) ? 1e4 : y_.pixel(0);
  std::string path;
  for (std::size_t index = 0; index < layer.x.size(); ++index) {
    const Point corner{x_.pixel(layer.x[index]), y_.pixel(layer.y[index])};
    const double right = x_.pixel(layer.x_end[index]);
    if (!corner.drawable() || std::isnan(right)) continue;
    const double gap = right - corner.x > 4 ? 0.5 : 0;
    path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}z", corner.x + gap, base, corner.y,
                        right - gap, base);
  }
  return path;
}

std::string Painter::cells(const Chart::Layer& layer) const {
  const Grid& grid = layer.grid;
  std::string path;
  for (int row = 0; row < grid.rows; ++row) {
    for_runs(
        grid.columns, [&](int column) { return layer.mask[row * grid.columns + column] != 0; },
        [&](int begin, int end) { path += fmt::format("M{0} {1}H{2}v1H{0}", begin, row, end); });
  }
  return path;
}

std::string Painter::outline(const Chart::Layer& layer) const {
  const Grid& grid = layer.grid;
  const auto on = [&](int row, int column) { return layer.mask[row * grid.columns + column] != 0; };
  std::string path;
  for (int row = 1; row < grid.rows; ++row) {
    for_runs(
        grid.columns, [&](int column) { return on(row, column) != on(row - 1, column); },
        [&](int begin, int end) { path += fmt::format("M{} {}H{}", begin, row, end); });
  }
  for (int column = 1; column < grid.columns; ++column) {
    for_runs(
        grid.rows, [&](int row) { return on(row, column) != on(row, column - 1); },
        [&](int begin, int end) { path += fmt::format("M{} {}V{}", column, begin, end); });
  }
  return path;
}

std::string Painter::paint(const Chart::Layer& layer) const {
  using Mark = Chart::Mark;
  switch (layer.mark) {
    case Mark::line:
      return element(layer, line(layer));
    case Mark::band:
      return element(layer, band(layer));
    case Mark::dots:
      return element(layer, dots(layer));
    case Mark::bars:
      return element(layer, bars(layer));
    case Mark::horizontal: {
      const double y = y_.pixel(layer.y[0]);
      return std::isnan(y) ? "" : element(layer, fmt::format("M0 {:.1f}h4000", y));
    }
    case Mark::vertical: {
      const double x = x_.pixel(layer.x[0]);
      return std::isnan(x) ? "" : element(layer, fmt::format("M{:.1f} 0v4000", x));
    }
    case Mark::cells:
    case Mark::outline:
      break;
  }
  // These are drawn in units of cells, whose numbers are short.
  const Grid& grid = layer.grid;
  const Point origin{x_.pixel(grid.x_low), y_.pixel(grid.y_low)};
  const Point size{x_.pixel(grid.x_high) - origin.x, y_.pixel(grid.y_high) - origin.y};
  if (!size.drawable()) return {};
  return fmt::format(
      R"svg(<g class="cells" transform="matrix({:.5g} 0 0 {:.5g} {:.1f} {:.1f})">{}</g>)svg",
      size.x / grid.columns, size.y / grid.rows, origin.x, origin.y,
      element(layer, layer.mark == Mark::cells ? cells(layer) : outline(layer)));
}

}  // namespace inlier::report
