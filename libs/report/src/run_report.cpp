#include "inlier/report/run_report.hpp"

#include <algorithm>
#include <utility>

#include "inlier/core/error.hpp"
#include "inlier/report/sign_off.hpp"
#include "inlier/report/text.hpp"
#include "run_sections.hpp"
#include "selection.hpp"

namespace inlier::report {
namespace {

void check_shapes(const RunReport& run) {
  const Spec& spec = run.spec;
  const auto require = [](bool holds, std::string_view part) {
    if (!holds) throw Error("the report's {} do not match its columns", part);
  };
  require(!run.logs || run.logs->rows.cols() == spec.width(), "logs");
  require(!run.region || !run.region_columns.empty(), "region columns");
  for (const int column : run.region_columns) {
    require(column >= 0 && column < spec.state_size(), "region columns");
  }
  for (const Matrix& path : run.paths) {
    require(path.rows() > 0 && path.cols() == spec.width(), "paths");
  }
  for (const auto& [logged, predicted, band] : run.forecasts) {
    require(std::min(logged.cols(), predicted.cols()) >= spec.observation_size(), "forecasts");
    require(band.size() == 0 ||
                (band.rows() == predicted.rows() && band.cols() >= spec.observation_size()),
            "bands");
  }
  for (const RunReport::ForecastErrors& errors : run.forecast_errors) {
    for (const auto& [steps, values] : errors.by_steps) {
      require(std::ssize(values) == spec.observation_size(), "forecast errors");
    }
  }
}

std::string subtitle(const RunReport& run) {
  const Spec& spec = run.spec;
  std::string text = "Learned on-line";
  if (run.logs) {
    text = fmt::format("Learned from {} in {}", counted(run.logs->rows.rows(), "logged row"),
                       counted(std::ssize(run.logs->episodes), "episode"));
    if (run.logs->interval > 0) text += fmt::format(", {} s apart", number(run.logs->interval));
  }
  text += " · " + counted(spec.observation_size(), "observation");
  if (!spec.disturbances.empty())
    text += ", " + counted(std::ssize(spec.disturbances), "given input");
  if (!spec.setpoints.empty()) text += ", " + counted(std::ssize(spec.setpoints), "set-point");
  return text + ", " + counted(spec.action_size(), "action");
}

std::string_view meaning(const RunReport& run) {
  if (run.verdict.status() == Status::do_not_deploy) {
    return "This policy should not control the plant.";
  }
  if (run.verdict.status() == Status::caution) {
    return "Read these points before the policy controls the plant.";
  }
  return run.logs ? "No check found a fault. The scores come from a model of the plant, so run the "
                    "policy in shadow before it takes control."
                  : "No check found a fault.";
}

// Enough digits to show the interval's width, however far the return lies from zero.
int score_digits(const RunReport::Score& score) {
  const double ratio = std::abs(score.mean_return) / (score.high - score.low);
  return std::isfinite(ratio) && ratio > 1
             ? std::clamp(2 + static_cast<int>(std::log10(ratio)), 4, 9)
             : 4;
}

void add_scores(Page& page, const RunReport& run) {
  if (run.scores.empty()) return;
  Table table{.header = {"Controller", "Return", "95% interval"}};
  if (run.logs)
    table.header.insert(table.header.end(), {"Episodes that leave the data", "Penalty"});
  for (const RunReport::Score& score : run.scores) {
    const int digits = score_digits(score);
    std::vector<std::string> row = {
        score.name, number(score.mean_return, digits),
        score.low < score.high ? number(score.low, digits) + " to " + number(score.high, digits)
                               : number(NAN)};
    if (run.logs) {
      row.push_back(percent(score.entry_rate.value_or(NAN)));
      row.push_back(number(score.penalty.value_or(NAN)));
    }
    table.rows.push_back(std::move(row));
  }
  page.section("Scores");
  page.paragraph("The return is an episode's summed reward, before any penalty. Higher is better.");
  page.table(table);
}

void add_valid_readings(Page& page, const RunReport& run) {
  constexpr std::size_t kMostRows = 40;
  if (run.valid_readings.empty()) return;
  Table table{.header = {"Reading", "Logged", "Valid"}, .rows = run.valid_readings};
  table.rows.resize(std::min(table.rows.size(), kMostRows));
  page.section("When a reading has failed");
  page.paragraph(
      "A reading has failed if it is missing or not valid, jumps further than the plant can, or "
      "sticks. It raises an alarm and stays out of the policy's history. A failed disturbance "
      "gives "
      "way to its recent value, which fades to its logged mean, and control goes on. summary.json "
      "has every range.");
  page.table(table);
}

void add_settings(Page& page, const RunReport& run) {
  constexpr int kLongestCell = 400;  // A value may list every column.
  constexpr int kLongestConfig = 50'000;
  if (!run.choices.empty()) {
    Table table{.header = {"Setting", "Value", "Why"}};
    for (const auto& [key, value, why] : run.choices) {
      table.rows.push_back({key, shortened(value, kLongestCell), why});
    }
    page.section("What was chosen automatically").table(table);
  }
  if (run.stage_times.empty() && run.config.empty()) return;
  page.section("The run");
  if (!run.stage_times.empty()) {
    Table table{.header = {"Stage"}, .rows = {{"Seconds"}}};
    double total = 0;
    for (const auto& [stage, seconds] : run.stage_times) {
      table.header.push_back(stage);
      table.rows[0].push_back(fmt::format("{:.1f}", seconds));
      total += seconds;
    }
    table.header.emplace_back("in all");
    table.rows[0].push_back(fmt::format("{:.1f}", total));
    page.table(table);
  }
  if (run.config.empty()) return;
  const std::string config = shortened(run.config, kLongestConfig);
  page.listing(config == run.config ? "The config, with every default filled in"
                                    : "The start of the config; config.json holds all of it",
               config);
}

}  // namespace
}  // namespace inlier::report

namespace inlier {

std::string render_run_report(const RunReport& run) {
  report::check_shapes(run);
  report::Page page(run.title, report::subtitle(run));
  if (run.sign_off) report::add_summary(page, *run.sign_off);
  page.verdict(run.verdict, report::meaning(run)).headlines(run.headlines).list(run.notes);
  if (run.sign_off) report::add_comparison(page, *run.sign_off, run.spec);
  report::add_scores(page, run);
  if (!run.loops.empty()) page.section("PID loops");
  for (const auto& [caption, table] : run.loops) page.paragraph(caption).table(table);
  report::add_coverage(page, run);
  report::add_step_responses(page, run);
  report::add_responses(page, run);
  if (run.sign_off) report::add_upsets(page, *run.sign_off, run.spec);
  report::add_valid_readings(page, run);
  report::add_forecasts(page, run);
  report::add_model(page, run);
  report::add_learning(page, run);
  report::add_settings(page, run);
  return page.html();
}

}  // namespace inlier
