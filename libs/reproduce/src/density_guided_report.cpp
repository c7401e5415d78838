#include "density_guided_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/statistics.hpp"
#include "inlier/report/page.hpp"
#include "inlier/report/text.hpp"
#include "inlier/report/text_table.hpp"

namespace inlier {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(PendulumTally, left_share, entering,
                                                  avoidable_entering, avoidable_return, upright,
                                                  return_from_rest, angles)

namespace {

using report::Chart;
using report::Colour;
using Row = DensityGuidedResults::Row;

constexpr double kBinDegrees = 360.0 / kAngleBins;
constexpr auto kQuickWarning =
    "This is a --quick run: its logs, networks and budgets are too small to reproduce anything.";

// The mean over seeds, and their range.
std::string spread(const Row& row, double PendulumTally::* figure, double factor, int decimals) {
  std::vector<double> values(row.seeds.size());
  std::ranges::transform(row.seeds, values.begin(),
                         [&](const PendulumTally& seed) { return factor * (seed.*figure); });
  const auto [least, most] = std::ranges::minmax(values);
  const std::string centre = fmt::format("{:.{}f}", mean(values), decimals);
  return values.size() < 2
             ? centre
             : fmt::format("{0} ({1:.{3}f} to {2:.{3}f})", centre, least, most, decimals);
}

report::Table table_of(const DensityGuidedResults& results) {
  report::Table table{{"", "Left path, paper (%)", "Left path (%)", "Episodes entering (%)",
                       "Avoidable entering (%)", "Return, avoidable", "Return from rest"}};
  for (const Row& row : results.rows) {
    table.rows.push_back(
        {row.label,
         row.papers_left_share ? fmt::format("{:.0f}", 100 * *row.papers_left_share) : "",
         spread(row, &PendulumTally::left_share, 100, 0),
         spread(row, &PendulumTally::entering, 100, 0),
         spread(row, &PendulumTally::avoidable_entering, 100, 1),
         spread(row, &PendulumTally::avoidable_return, 1, 0),
         spread(row, &PendulumTally::return_from_rest, 1, 0)});
  }
  return table;
}

std::string forecast_finding(const DensityGuidedResults& results) {
  return fmt::format(
      "The one-step mean squared error is {} inside the band and {} outside it. The threshold "
      "flags "
      "{:.0f} to {:.0f} degrees of the band's 72 to 108.",
      report::number(results.error_inside), report::number(results.error_outside),
      results.flagged_low, results.flagged_high);
}

Chart over_angles(const std::string& label, report::Ticks ticks) {
  Chart chart(
      {.x = {.label = "theta (degrees; 0 is upright, positive is left)", .low = -180, .high = 180},
       .y = {.label = label, .ticks = ticks}});
  for (const double edge : {72, 108})
    chart.vertical(edge, {.label = "The band", .colour = Colour::vermilion, .dashed = true});
  return chart;
}

Chart::Values bin_centres() {
  Chart::Values centres(kAngleBins);
  for (int bin = 0; bin < kAngleBins; ++bin) centres[bin] = -180 + (bin + 0.5) * kBinDegrees;
  return centres;
}

}  // namespace

std::string density_guided_page(const DensityGuidedResults& results) {
  report::Page page("Data-density guided reinforcement learning",
                    "Lantz, Schieder and Tokic's experiment, beside inlier's defaults");
  if (results.quick) page.paragraph(kQuickWarning);
  page.section("Table 1: which way the pendulum swings up")
      .table(table_of(results))
      .paragraph(fmt::format("On the true pendulum: the mean of {} seeds, and their range. The "
                             "left path is the share of steps with "
                             "sin(theta) > 0.9 among those with |sin(theta)| > 0.9, which is most "
                             "likely what the paper counts. The next "
                             "column counts episodes that start outside the band and enter it; "
                             "about 15% must, whatever the policy. Both "
                             "use the stochastic policy in the paper's rows. The other columns use "
                             "the deterministic one.",
                             results.rows.front().seeds.size()));

  Chart errors = over_angles("mean squared error", report::Ticks::log);
  errors.line(bin_centres(), {results.forecast_errors.begin(), results.forecast_errors.end()});
  page.section("Figure 2: forecast error with and without data")
      .figures({{"One step ahead, by the angle forecast from", errors, forecast_finding(results)}});

  std::vector<report::Figure> histograms;
  for (const Row& row : results.rows) {
    Chart::Values shares(kAngleBins);
    for (const PendulumTally& seed : row.seeds) {
      for (int bin = 0; bin < kAngleBins; ++bin)
        shares[bin] += seed.angles[bin] / std::ssize(row.seeds);
    }
    // Most steps are spent upright, which would flatten everything else.
    for (int bin = kAngleBins / 2 - 2; bin < kAngleBins / 2 + 2; ++bin) shares[bin] = NAN;
    histograms.push_back({row.label,
                          over_angles("share of steps", report::Ticks::percent)
                              .bars(bin_centres(), shares, kBinDegrees),
                          "Steps within 18 degrees of upright are left out."});
  }
  return page.section("Figure 3: the angles visited").figures(histograms).html();
}

std::string density_guided_text(const DensityGuidedResults& results) {
  return report::as_text(table_of(results)) + forecast_finding(results) + "\n" +
         (results.quick ? std::string(kQuickWarning) + "\n" : "");
}

std::string density_guided_json(const DensityGuidedResults& results) {
  Json json = {{"quick", results.quick},
               {"forecast_error",
                {{"inside", results.error_inside},
                 {"outside", results.error_outside},
                 {"by_angle", results.forecast_errors}}},
               {"flagged_degrees", {results.flagged_low, results.flagged_high}}};
  for (const Row& row : results.rows)
    json["rows"].push_back({{"label", row.label}, {"seeds", row.seeds}});
  return to_text(json);
}

}  // namespace inlier
