#include "inlier/report/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "inlier/core/error.hpp"
#include "inlier/report/text.hpp"
#include "painter.hpp"
#include "scale.hpp"

namespace inlier::report {
namespace {

constexpr double kLetterWidth = 6.6;  // In pixels, at the size of a tick's label.

double widest_label(const std::vector<Tick>& ticks) {
  std::ptrdiff_t letters = 0;
  for (const Tick& tick : ticks) {
    letters = std::max(letters, std::ranges::count_if(tick.label, starts_character));
  }
  return kLetterWidth * static_cast<double>(letters);
}

// The plotting area, in the chart's pixels.
struct Box {
  double left = 0;
  double top = 8;
  double width = 0;
  double height = 0;
};

Box plot_box(const Frame& frame, const std::vector<Tick>& y_ticks) {
  Box box;
  // Charts side by side line up, unless their labels are long.
  if (frame.y.ticks != Ticks::none) box.left = std::max(30.0, std::ceil(widest_label(y_ticks)));
  box.left += frame.y.label.empty() ? 10 : 28;
  box.width = std::max(1.0, frame.width - box.left - 14);
  const double below = (frame.x.ticks == Ticks::none ? 8 : 22) + (frame.x.label.empty() ? 0 : 18);
  box.height = std::max(1.0, frame.height - box.top - below);
  return box;
}

// As many ticks as leave room between their labels.
std::vector<Tick> fitting_ticks(const Scale& scale, double width) {
  for (int count = std::max(2, static_cast<int>(width / 50));; --count) {
    std::vector<Tick> ticks = scale.ticks(count);
    const double needed = (widest_label(ticks) + 12) * static_cast<double>(ticks.size());
    if (count == 1 || needed <= width) return ticks;
  }
}

std::string axes(const Frame& frame, const Box& box, const Scale& x, const Scale& y,
                 const std::vector<Tick>& y_ticks) {
  std::string rules;
  std::string text;
  for (const Tick& tick : fitting_ticks(x, box.width)) {
    const double at = box.left + x.pixel(tick.value);
    const double half = widest_label({tick}) / 2;
    if (frame.x.categories.empty()) rules += fmt::format("M{:.1f} {}v{}", at, box.top, box.height);
    text += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", std::min(at, frame.width - half),
                        box.top + box.height + 16, escaped(tick.label));
  }
  for (const Tick& tick : y_ticks) {
    const double at = box.top + y.pixel(tick.value);
    rules += fmt::format("M{} {:.1f}h{}", box.left, at, box.width);
    text += fmt::format(R"(<text class="y" x="{}" y="{:.1f}">{}</text>)", box.left - 6, at + 4,
                        escaped(tick.label));
  }
  const auto title = [](const Axis& axis, double room) {
    return escaped(shortened(axis.label, std::max(2, static_cast<int>(room / kLetterWidth))));
  };
  text += fmt::format(R"(<text class="name" x="{}" y="{}">{}</text>)", box.left + box.width / 2,
                      frame.height - 5, title(frame.x, box.width));
  text += fmt::format(R"svg(<text class="name" transform="rotate(-90)" x="{}" y="13">{}</text>)svg",
                      -box.top - box.height / 2, title(frame.y, box.height));
  if (frame.x.ticks != Ticks::none || frame.y.ticks != Ticks::none) {
    text += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}"/>)", box.left, box.top,
                        box.width, box.height);
  }
  return fmt::format(R"(<path class="rules" d="{}"/>{})", rules, text);
}

}  // namespace

Colour series_colour(int index) { return static_cast<Colour>(index % 8); }

Chart::Chart(Frame frame) : frame_(std::move(frame)) {}

Chart& Chart::add(Layer layer) {
  if (layer.x.size() != layer.y.size() ||
      (layer.mark == Mark::band && layer.y_end.size() != layer.y.size())) {
    throw Error("the series of the chart layer '{}' differ in length", layer.style.label);
  }
  layers_.push_back(std::move(layer));
  return *this;
}

Chart& Chart::line(Values x, Values y, Style style) {
  return add({Mark::line, std::move(style), std::move(x), std::move(y)});
}

Chart& Chart::band(Values x, Values low, Values high, Style style) {
  return add({Mark::band, std::move(style), std::move(x), std::move(low), {}, std::move(high)});
}

Chart& Chart::scatter(Values x, Values y, Style style) {
  return add({Mark::dots, std::move(style), std::move(x), std::move(y)});
}

Chart& Chart::bars(Values x, Values heights, double width, Style style) {
  Values right = x;
  for (double& edge : x) edge -= width / 2;
  for (double& edge : right) edge += width / 2;
  return add({Mark::bars, std::move(style), std::move(x), std::move(heights), std::move(right)});
}

Chart& Chart::histogram(const Values& values, int bins, Style style) {
  if (bins < 1) throw Error("a histogram needs at least one bin");
  const Axis axis{.low = frame_.x.low, .high = frame_.x.high};
  Scale scale(axis);
  scale.include(values, false);
  scale.settle();
  scale.place(0, bins);
  Values counts(bins);
  for (const double value : values) {
    const double place = scale.pixel(value);
    if (place >= 0 && place <= bins) ++counts[std::min(static_cast<int>(place), bins - 1)];
  }
  const double width = scale.span() / bins;
  Values centres(bins);
  for (int bin = 0; bin < bins; ++bin) centres[bin] = scale.low() + (bin + 0.5) * width;
  return bars(std::move(centres), std::move(counts), width, std::move(style));
}

Chart& Chart::horizontal(double y, Style style) {
  return add({Mark::horizontal, std::move(style), {std::nan("")}, {y}});
}

Chart& Chart::vertical(double x, Style style) {
  return add({Mark::vertical, std::move(style), {x}, {std::nan("")}});
}

Chart& Chart::add_grid(Mark mark, const Grid& grid, Mask mask, Style style) {
  if (std::ssize(mask) != grid.columns * grid.rows) {
    throw Error("the mask of the chart layer '{}' does not match its grid", style.label);
  }
  return add({.mark = mark,
              .style = std::move(style),
              .x = {grid.x_low, grid.x_high},
              .y = {grid.y_low, grid.y_high},
              .grid = grid,
              .mask = std::move(mask)});
}

Chart& Chart::cells(const Grid& grid, Mask mask, Style style) {
  return add_grid(Mark::cells, grid, std::move(mask), std::move(style));
}

Chart& Chart::outline(const Grid& grid, Mask mask, Style style) {
  return add_grid(Mark::outline, grid, std::move(mask), std::move(style));
}

std::string Chart::legend() const {
  std::vector<std::string_view> listed;
  std::string entries;
  for (const Layer& first : layers_) {
    const std::string& label = first.style.label;
    if (label.empty() || std::ranges::count(listed, label) > 0) continue;
    listed.emplace_back(label);
    std::vector<Mark> shown;
    entries += R"(<span><svg width="22" height="12">)";
    for (const Layer& layer : layers_) {
      if (layer.style.label != label || std::ranges::count(shown, layer.mark) > 0) continue;
      shown.push_back(layer.mark);
      entries += Painter::swatch(layer);
    }
    entries += fmt::format("</svg>{}</span>", escaped(label));
  }
  return entries.empty() ? "" : fmt::format(R"(<div class="legend">{}</div>)", entries);
}

std::string Chart::html() const {
  Scale x(frame_.x);
  Scale y(frame_.y);
  for (const Layer& layer : layers_) {
    const bool gridded = layer.mark == Mark::cells || layer.mark == Mark::outline;
    const bool curve = layer.mark == Mark::line || layer.mark == Mark::band;
    for (const Values* values : {&layer.x, &layer.x_end}) {
      x.include(*values, !gridded && (!curve || frame_.equal_aspect));
    }
    for (const Values* values : {&layer.y, &layer.y_end}) y.include(*values, !gridded);
    if (layer.mark == Mark::bars) y.include(std::array{0.0}, false);
  }
  x.settle();
  y.settle();
  const int y_count = std::clamp(frame_.height / 30, 5, 10);
  const Box box = plot_box(frame_, y.ticks(y_count));
  if (frame_.equal_aspect) {
    const double ratio = (x.span() / box.width) / (y.span() / box.height);
    ratio > 1 ? y.widen(ratio) : x.widen(1 / ratio);
  }
  x.place(0, box.width);
  y.place(box.height, 0);

  const Painter painter(x, y);
  std::string marks;
  for (const Layer& layer : layers_) marks += painter.paint(layer);
  if (marks.empty()) marks = R"(<text x="50%" y="50%">No data</text>)";
  // The inner <svg> clips, and needs no id that another chart could repeat.
  return fmt::format(
      R"(<svg class="chart" role="img" aria-label="{} against {}" viewBox="0 0 {} {}">{})"
      R"(<svg x="{}" y="{}" width="{}" height="{}">{}</svg></svg>{})",
      escaped(frame_.y.label), escaped(frame_.x.label), frame_.width, frame_.height,
      axes(frame_, box, x, y, y.ticks(y_count)), box.left, box.top, box.width, box.height, marks,
      legend());
}

}  // namespace inlier::report
