// The sections on the world model itself: its families, its residuals and its step responses.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "inlier/report/clock.hpp"
#include "inlier/report/model_report.hpp"
#include "inlier/report/text.hpp"
#include "run_sections.hpp"
#include "selection.hpp"

namespace inlier::report {
namespace {

constexpr int kMostObservations = 4;
constexpr int kMostInputs = 6;
constexpr int kMostTableObservations = 8;

// The report's columns have the set-points among them, and those of the logs do not.
const Variable& logged_column(const Spec& spec, int column) {
  return column < spec.measured_size() ? spec.column(column)
                                       : spec.actions[column - spec.measured_size()];
}

std::string first_of(int shown, int all, std::string_view noun) {
  return shown < all ? fmt::format(" Only the first {} of {} are shown.", shown, counted(all, noun))
                     : "";
}

void add_coverage_of_band(Page& page, const ModelReport& model) {
  if (model.coverage.empty()) return;
  Table table{.header = {"Steps ahead", "Held-out values within the band"}};
  for (const auto& [steps, share] : model.coverage)
    table.rows.push_back({std::to_string(steps), percent(share)});
  page.paragraph("The band is meant to hold 90% of the values.").table(table);
}

void add_families(Page& page, const ModelReport& model, const Spec& spec) {
  if (model.families.size() < 2) return;
  const int shown = std::min(spec.observation_size(), kMostTableObservations);
  Table table{.header = {"Observation", "Error"}};
  for (const ModelReport::Family& family : model.families) {
    table.header.push_back(fmt::format("{}, {}{}", family.name, counted(family.window, "row"),
                                       family.chosen ? " (chosen)" : ""));
  }
  for (int j = 0; j < shown; ++j) {
    std::vector<std::string> free_run = {name_of(spec.observations[j]), "in free run"};
    std::vector<std::string> one_step = {"", "one step ahead"};
    for (const ModelReport::Family& family : model.families) {
      free_run.push_back(number(family.free_run[j]));
      one_step.push_back(number(family.one_step[j]));
    }
    table.rows.insert(table.rows.end(), {std::move(free_run), std::move(one_step)});
  }
  page.section("The families of models");
  page.paragraph(
      fmt::format("Cross-validated root-mean-square errors, in free runs of up to {}. The LSTM "
                  "ensemble is kept unless another family is clearly better.{}",
                  counted(model.family_steps, "step"),
                  first_of(shown, spec.observation_size(), "observation")));
  page.table(table);
}

void add_residuals(Page& page, const ModelReport& model, const Spec& spec) {
  if (model.residuals.empty()) return;
  const int shown = std::min(spec.observation_size(), kMostObservations);
  std::vector<Figure> figures;
  for (int j = 0; j < shown; ++j) {
    const ModelReport::Residuals& residuals = model.residuals[j];
    const std::vector<int> lags = indices(1, static_cast<int>(residuals.with_own_past.size()) + 1);
    Chart chart({{.label = "lag, steps", .ticks = Ticks::whole}, {}, 520, 180});
    chart.bars({lags.begin(), lags.end()}, residuals.with_own_past, 0.6);
    for (const double side : {-1.0, 1.0}) {
      chart.horizontal(side * model.chance_correlation,
                       {.colour = Colour::grey, .width = 1, .dashed = true});
    }
    figures.push_back(
        {name_of(spec.observations[j]), std::move(chart),
         fmt::format(
             "The strongest correlation with an input's move is {}, with {} at a lag of {}.",
             number(residuals.with_input, 2), name_of(logged_column(spec, residuals.input)),
             residuals.lag)});
  }
  page.section("What the model leaves unexplained");
  page.paragraph(
      "The autocorrelation of one-step errors on held-out rows. For white noise, 19 bars in 20 "
      "stay between the dashed lines. Many beyond them mean dynamics that the model lacks, or a "
      "drift that no logged column explains." +
      first_of(shown, spec.observation_size(), "observation"));
  page.figures(figures);
}

Figure response_figure(const RunReport& run, const ModelReport::Response& response, int width) {
  const std::int64_t rows = std::min<std::int64_t>(
      std::ssize(response.path), std::max(2 * response.settling_time.value_or(1 << 20), 10));
  const Clock clock(run.logs ? run.logs->interval : 0, rows - 1);
  Chart chart({clock.axis, {}, width, 170});
  chart.horizontal(0, {.colour = Colour::grey, .width = 1});
  chart.line(clock.times(rows), {response.path.begin(), response.path.begin() + rows});
  const auto time = [&](int steps) { return number(steps * clock.step) + " " + clock.axis.label; };
  std::string caption = "It hardly moves.";
  if (response.settling_time) {
    caption = fmt::format("Gain {}, dead time {}, settles in {}.", number(*response.gain),
                          time(*response.dead_time), time(*response.settling_time));
  } else if (response.dead_time) {
    caption = fmt::format("Dead time {}; it does not settle.", time(*response.dead_time));
  }
  return {name_of(logged_column(run.spec, response.input)) + " → " +
              name_of(run.spec.observations[response.observation]),
          std::move(chart), caption};
}

void add_input_responses(Page& page, const RunReport& run) {
  const std::vector<ModelReport::Response>& responses = run.model->responses;
  if (responses.empty()) return;
  const int n = run.spec.observation_size();
  const int shown = std::min(n, kMostObservations);
  const int inputs = std::min(static_cast<int>(responses.size()) / n, kMostInputs);
  const int across = std::max(shown, 2);
  std::vector<Figure> figures;
  for (int input = 0; input < inputs; ++input) {
    for (int j = 0; j < shown; ++j)
      figures.push_back(response_figure(run, responses[input * n + j], 1060 / across - 10));
  }
  page.section("How the plant answers each input");
  page.paragraph(
      "In the world model, for each unit of a step, from a few logged starts with the other inputs "
      "held. Settling is to within 5%." +
      first_of(shown, n, "observation") +
      first_of(inputs, run.spec.measured_size() - n + run.spec.action_size(), "input"));
  page.figures(figures, across);
}

}  // namespace

void add_model(Page& page, const RunReport& run) {
  if (!run.model) return;
  add_coverage_of_band(page, *run.model);
  add_families(page, *run.model, run.spec);
  add_input_responses(page, run);
  add_residuals(page, *run.model, run.spec);
}

}  // namespace inlier::report
