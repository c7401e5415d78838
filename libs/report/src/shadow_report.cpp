#include "inlier/report/shadow_report.hpp"

#include <fmt/format.h>

#include "inlier/report/clock.hpp"
#include "inlier/report/page.hpp"
#include "selection.hpp"

namespace inlier::report {
namespace {

constexpr int kMostColumns = 6;
constexpr std::int64_t kMostPoints = 20'000;

class Timeline {
 public:
  explicit Timeline(const Dataset& logs) : logs_(logs), clock_(logs.interval, logs.rows.rows()) {
    clock_.axis.low = 0;
    clock_.axis.high = static_cast<double>(logs.rows.rows()) * clock_.step;
  }

  [[nodiscard]] Chart chart(Ticks ticks = Ticks::linear) const {
    return Chart({clock_.axis, {.ticks = ticks}, 1060, 200});
  }
  [[nodiscard]] Chart::Values times(std::span<const std::int64_t> rows) const {
    Chart::Values values(rows.begin(), rows.end());
    for (double& value : values) value *= clock_.step;
    return values;
  }
  [[nodiscard]] Chart::Values logged(std::span<const std::int64_t> rows, int column) const {
    const Eigen::VectorXd values = logs_.rows(rows, column).cast<double>();
    return {values.begin(), values.end()};
  }

 private:
  const Dataset& logs_;
  Clock clock_;
};

std::vector<Figure> action_figures(const ShadowReport& shadow, const Timeline& timeline) {
  const Spec& spec = shadow.logs->spec;
  std::vector<Figure> figures;
  for (int j = 0; j < std::min(spec.action_size(), kMostColumns); ++j) {
    Chart chart = timeline.chart();
    chart.line(timeline.times(shadow.rows), timeline.logged(shadow.rows, spec.state_size() + j),
               {.label = "Done", .colour = Colour::grey, .width = 2.6});
    chart.line(timeline.times(shadow.rows), column_values(shadow.actions, j),
               {.label = "Policy", .width = 1.3});
    figures.push_back({name_of(spec.actions[j]), std::move(chart)});
  }
  return figures;
}

std::vector<Figure> state_figures(const ShadowReport& shadow, const Timeline& timeline) {
  const Spec& spec = shadow.logs->spec;
  const std::vector<std::int64_t> rows = thinned(Anchors(whole(*shadow.logs), 1, 0), kMostPoints);
  std::vector<std::int64_t> strays;
  for (std::int64_t row = 0; row < std::ssize(shadow.outside); ++row) {
    if (shadow.outside[row] != 0) strays.push_back(row);
  }
  strays = thinned(strays, kMostPoints);
  std::vector<Figure> figures;
  for (int j = 0; j < std::min(spec.observation_size(), kMostColumns); ++j) {
    Chart chart = timeline.chart(spec.observations[j].angle ? Ticks::angle : Ticks::linear);
    chart.line(timeline.times(rows), timeline.logged(rows, j),
               {.label = "Logged", .colour = Colour::grey});
    if (const auto target = std::ranges::find(spec.targets, j, &Target::observation);
        target != spec.targets.end()) {
      Chart::Values wanted = timeline.logged(rows, target->source);
      for (double& value : wanted) value = target->offset + target->slope * value;
      chart.line(timeline.times(rows), wanted, {.label = "Target", .width = 1, .dashed = true});
    }
    if (!strays.empty()) {
      chart.scatter(timeline.times(strays), timeline.logged(strays, j),
                    {.label = "Out of the data", .colour = Colour::vermilion, .width = 2});
    }
    figures.push_back({name_of(spec.observations[j]), std::move(chart)});
  }
  return figures;
}

std::vector<Figure> miss_figures(const ShadowReport& shadow, const Timeline& timeline) {
  const Eigen::RowVectorXd sizes = shadow.misses.colwise().norm();
  std::vector<Figure> figures;
  for (const int j : highest(indices(0, static_cast<int>(sizes.size())),
                             {sizes.begin(), sizes.end()}, kMostColumns)) {
    Chart chart = timeline.chart();
    for (const double bound : {-2.0, 2.0})
      chart.horizontal(bound, {.colour = Colour::grey, .width = 1, .dashed = true});
    chart.line(timeline.times(shadow.forecast_rows),
               {shadow.misses.col(j).begin(), shadow.misses.col(j).end()}, {.width = 1.3});
    figures.push_back({name_of(shadow.logs->spec.observations[j]), std::move(chart)});
  }
  return figures;
}

}  // namespace
}  // namespace inlier::report

namespace inlier {

std::string render_shadow_report(const ShadowReport& shadow) {
  const report::Timeline timeline(*shadow.logs);
  report::Page page(
      ShadowReport::kTitle,
      fmt::format("{} in {}, end to end", report::counted(shadow.logs->rows.rows(), "row"),
                  report::counted(std::ssize(shadow.logs->episodes), "episode")));
  page.verdict(shadow.verdict, shadow.verdict.status() == Status::ok
                                   ? "The plant behaves as it did in the original logs."
                                   : "Read these points before the policy controls the plant.");
  page.list(shadow.notes).section("What the policy would have done");
  page.paragraph(
      "Each action is its answer to what had really happened so far. It was never applied, so the "
      "policy keeps asking for a correction that does not come.");
  page.figures(report::action_figures(shadow, timeline), 1);
  page.section("Where the plant went").figures(state_figures(shadow, timeline), 1);
  if (shadow.forecast_rows.empty()) return page.html();
  page.section("Whether the world model still fits");
  page.paragraph(
      "What happened less the forecast, in multiples of the usual error. On an "
      "unchanged plant it stays mostly between the dashes.");
  return page.figures(miss_figures(shadow, timeline), 1).html();
}

}  // namespace inlier
