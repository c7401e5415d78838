#include "inlier/report/logs_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "inlier/report/page.hpp"
#include "inlier/report/text.hpp"

namespace inlier {
namespace {

using report::Colour;

// A reason keeps its colour throughout the page. Blue is the kept values'.
class Legend {
 public:
  report::Style style_of(const std::string& reason) {
    constexpr std::array kColours = {Colour::vermilion, Colour::orange, Colour::purple,
                                     Colour::green,     Colour::ink,    Colour::sky};
    const Colour next = kColours.at(colours_.size() % kColours.size());
    std::string label = reason == "where" ? "outside data.where" : reason;
    std::ranges::replace(label, '_', ' ');
    return {label,
            reason == "where" ? Colour::grey : colours_.try_emplace(reason, next).first->second,
            2.4};
  }

 private:
  std::map<std::string, Colour> colours_;
};

report::Figure figure_of(const Trend& trend, Legend& legend) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double y : trend.kept.y) {
    low = std::fmin(low, y);
    high = std::fmax(high, y);
  }
  const double margin = high > low ? 0.1 * (high - low) : 1;
  report::Chart chart({.x = {trend.x_unit}, .y = {trend.unit}, .width = 1060, .height = 220});
  chart.line(trend.kept.x, trend.kept.y, {.label = "kept", .width = 1});
  std::vector<std::string> counts;
  for (const Trend::LeftOut& left_out : trend.left_out) {
    // A code such as -9999 would flatten the trend, so it is drawn at the edge.
    std::vector<double> heights = left_out.points.y;
    for (double& y : heights) y = std::fmin(std::fmax(y, low - margin), high + margin);
    const report::Style style = legend.style_of(left_out.reason);
    chart.scatter(left_out.points.x, heights, style);
    counts.push_back(
        fmt::format("{} ({})", style.label, report::number(static_cast<double>(left_out.rows), 9)));
  }
  return {trend.name, std::move(chart),
          counts.empty() ? "Nothing was left out."
                         : fmt::format("Rows left out: {}.", fmt::join(counts, ", "))};
}

}  // namespace

std::string render_logs_report(const std::vector<Trend>& trends,
                               const std::vector<std::string>& notes, const Verdict& verdict) {
  report::Page page("The logs, as they were read");
  page.verdict(verdict, "Whether these rows can show what the actions do.");
  page.section("Trends").paragraph(
      "Dots are values that were left out. One that is missing, or far off the scale, is drawn at "
      "the edge. A row is dropped if any of its columns is.");
  Legend legend;
  std::vector<report::Figure> figures;
  figures.reserve(trends.size());
  for (const Trend& trend : trends) figures.push_back(figure_of(trend, legend));
  page.figures(figures, 1);
  if (!notes.empty()) page.section("Notes").list(notes);
  return page.html();
}

}  // namespace inlier
