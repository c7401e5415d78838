#include "sweep_page.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace inlier::python {

std::string sweep_page(const std::string& metric, const std::vector<SweepRow>& rows,
                       const report::Table& settings, const report::Table& runs) {
  using report::Colour;
  const auto count = static_cast<int>(rows.size());
  report::Frame frame{
      .x = {.label = metric}, .width = 1060, .height = std::min(70 + 34 * count, 900)};
  for (const SweepRow& row : rows) frame.y.categories.push_back(row.label);
  std::ranges::reverse(frame.y.categories);
  report::Chart chart(frame);
  double y = count;
  for (const SweepRow& row : rows) {
    --y;
    chart
        .line({row.low, row.high}, {y, y},
              {.label = "95% bootstrap interval", .colour = Colour::sky, .width = 7})
        .scatter(row.scores, std::vector(row.scores.size(), y),
                 {.label = "One run", .colour = Colour::ink, .width = 2})
        .line({row.middle, row.middle}, {y - 0.3, y + 0.3},
              {.label = "Interquartile mean", .colour = Colour::vermilion, .width = 3});
  }
  return report::Page("Sweep", fmt::format("Runs: {}. Settings: {}.", runs.rows.size(), count))
      .figures({{.chart = chart,
                 .caption = "Intervals resample the seeds. With fewer than about ten, they are too "
                            "narrow; with one, there is none."}},
               1)
      .section("Settings")
      .table(settings)
      .section("Runs")
      .table(runs)
      .html();
}

}  // namespace inlier::python
