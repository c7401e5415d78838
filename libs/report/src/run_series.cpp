// The sections that draw values over time: responses and forecasts.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "coverage_map.hpp"
#include "inlier/report/clock.hpp"
#include "inlier/report/text.hpp"
#include "run_sections.hpp"
#include "selection.hpp"

namespace inlier::report {
namespace {

Clock clock_of(const RunReport& run, Eigen::Index steps) {
  return {run.logs ? run.logs->interval : 0, steps};
}

// The figure's title holds the name.
Axis unnamed_axis(const Variable& variable) {
  return {.label = variable.unit, .ticks = variable.angle ? Ticks::angle : Ticks::linear};
}

Figure response_figure(const RunReport& run, const std::vector<Matrix>& paths, int column,
                       int width) {
  const Variable& variable = run.spec.column(column);
  const bool action = column >= run.spec.state_size();
  const Eigen::Index steps = std::ranges::max_element(paths, {}, &Matrix::rows)->rows() - 1;
  Clock clock = clock_of(run, steps);
  clock.axis.high = static_cast<double>(steps) * clock.step;  // Actions end a step earlier.
  Chart chart({clock.axis, unnamed_axis(variable), width, 220});
  if (run.logs && run.logs->rows.rows() > 0 && run.region &&
      run.region_columns == std::vector{column}) {
    const Bins bins(run, column, 200);
    shade(chart, {0, *clock.axis.high, bins.low, bins.high, 1, bins.count}, zones_along(run, bins),
          false);
  }
  if (action) {
    for (const double bound : {variable.low, variable.high}) {
      chart.horizontal(bound, {.colour = Colour::grey, .width = 1, .dashed = true});
    }
  }
  for (int index = 0; index < std::ssize(paths); ++index) {
    const Eigen::Index rows = paths[index].rows() - (action ? 1 : 0);
    chart.line(clock.times(rows), column_values(paths[index].topRows(rows), column),
               {.colour = series_colour(index), .width = 1.4});
  }
  const char* role = column < run.spec.observation_size() ? "" : " (given)";
  return {axis_of(variable).label + (action ? " (action)" : role), std::move(chart)};
}

Figure forecast_figure(const RunReport& run, int example, int column, int width) {
  constexpr Eigen::Index kMostRows = 401;
  const RunReport::Forecast& forecast = run.forecasts[example];
  const Variable& variable = run.spec.column(column);
  const Clock clock = clock_of(run, std::min(forecast.logged.rows(), kMostRows) - 1);
  Chart chart({clock.axis, unnamed_axis(variable), width, 180});
  const auto draw = [&](const Matrix& all, Style style) {
    const Eigen::Index rows = std::min(all.rows(), kMostRows);
    chart.line(clock.times(rows), column_values(all.topRows(rows), column), std::move(style));
  };
  if (forecast.band.size() > 0 && !variable.angle) {
    const Eigen::Index rows = std::min(forecast.band.rows(), kMostRows);
    const Matrix middle = forecast.predicted.block(0, column, rows, 1);
    const Matrix reach = forecast.band.block(0, column, rows, 1);
    chart.band(clock.times(rows), column_values(middle - reach, 0),
               column_values(middle + reach, 0));
  }
  draw(forecast.logged, {.colour = Colour::grey, .width = 3.4, .opacity = 0.6});
  draw(forecast.predicted, {.width = 1.5});
  return {fmt::format("{}, start {}", axis_of(variable).label, example + 1), std::move(chart)};
}

// The observations that the world model forecasts worst, in standard deviations, at its longest.
std::vector<int> worst_forecast(const RunReport& run, int count) {
  const int size = run.spec.observation_size();
  std::vector<double> errors(size);
  if (!run.forecast_errors.empty() && !run.forecast_errors[0].by_steps.empty()) {
    errors = run.forecast_errors[0].by_steps.rbegin()->second;
    for (int column = 0; column < size; ++column)
      errors[column] /= run.spec.column(column).deviation;
  }
  return highest(indices(0, size), errors, count);
}

Table error_table(const RunReport& run, const std::vector<int>& columns) {
  Table table{.header = {"Observation", "Steps ahead"}};
  std::set<int> horizons;
  for (const RunReport::ForecastErrors& errors : run.forecast_errors) {
    table.header.push_back(errors.predictor);
    for (const auto& [steps, values] : errors.by_steps) horizons.insert(steps);
  }
  for (const int column : columns) {
    for (const int steps : horizons) {
      std::vector<std::string> row = {
          steps == *horizons.begin() ? name_of(run.spec.column(column)) : "", number(steps)};
      for (const RunReport::ForecastErrors& errors : run.forecast_errors) {
        const auto found = errors.by_steps.find(steps);
        row.push_back(number(found == errors.by_steps.end() ? NAN : found->second[column]));
      }
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

std::string selection_sentence(const RunReport& run, const std::vector<int>& columns) {
  const int size = run.spec.observation_size();
  if (std::ssize(columns) == size) return "";
  return fmt::format(" These are {} of {}{}.", columns.size(), counted(size, "observation"),
                     run.forecast_errors.empty() ? "" : ": those forecast worst for their spread");
}

}  // namespace

void add_responses(Page& page, const RunReport& run) {
  if (run.paths.empty()) return;
  const PathSample sample(run, 5, 1500);
  const auto [columns, across, width] = Panels(run);
  std::vector<Figure> figures;
  figures.reserve(columns.size());
  for (const int column : columns) {
    figures.push_back(response_figure(run, sample.paths, column, width));
  }
  page.section("How the policy responds");
  page.paragraph(fmt::format(
      "These are {} {}, one colour each. Dashes mark an action's bounds.{}", sample.description,
      run.logs ? "in the world model" : "on the plant",
      std::ssize(columns) < run.spec.width()
          ? fmt::format(
                " Of {}, {} are drawn: of each kind, those that stray most from their means.",
                counted(run.spec.width(), "column"), columns.size())
          : ""));
  page.figures(figures, across);
}

void add_step_responses(Page& page, const RunReport& run) {
  constexpr int kMostActions = 4;
  if (run.step_responses.empty()) return;
  const Spec& spec = run.spec;
  const Clock clock = clock_of(run, run.step_responses.front().path.rows());
  const int actions = std::min(spec.action_size(), kMostActions);
  Table table{.header = {"Step", "Rise (" + clock.axis.label + ")", "Overshoot",
                         "Settling (" + clock.axis.label + ")", "Final error"}};
  for (int j = 0; j < actions; ++j) table.header.push_back("Travel of " + name_of(spec.actions[j]));
  const auto time = [&](std::optional<int> steps) {
    return number(steps ? *steps * clock.step : NAN);
  };
  std::vector<Figure> figures;
  for (const StepResponse& response : run.step_responses) {
    const Variable& observation = spec.observations[response.observation];
    const std::string title = fmt::format("{} from {} to {}", name_of(observation),
                                          number(response.from()), number(response.target));
    table.rows.push_back({title, time(response.rise_steps), percent(response.overshoot),
                          time(response.settling_steps), number(response.final_error, 2)});
    const Chart::Values times = clock.times(response.path.rows());
    Chart value({clock.axis, unnamed_axis(observation), 520, 200});
    value.horizontal(response.target, {.colour = Colour::grey, .width = 1, .dashed = true});
    value.line(times, column_values(response.path, response.observation));
    Chart moves({clock.axis, {}, 520, 200});
    for (int j = 0; j < actions; ++j) {
      table.rows.back().push_back(number(response.travel[j]));
      moves.line(times, column_values(response.path, spec.state_size() + j),
                 {.label = name_of(spec.actions[j]), .colour = series_colour(j + 1)});
    }
    figures.push_back({title, std::move(value)});
    figures.push_back({"The actions", std::move(moves)});
  }
  page.section("Step responses");
  page.paragraph(
      "In the world model, without noise. Rise is from 10% to 90% of the step, and settling is to "
      "within 5% of it; a dash means never. Travel is an action's summed moves.");
  page.table(table).figures(figures);
}

void add_forecasts(Page& page, const RunReport& run) {
  if (run.forecasts.empty() && run.forecast_errors.empty()) return;
  page.section("How well the world model forecasts");
  if (!run.forecasts.empty()) {
    const int examples = std::min(3, static_cast<int>(run.forecasts.size()));
    const int across = examples == 3 ? 3 : 2;
    const std::vector<int> columns = worst_forecast(run, 4);
    std::vector<Figure> figures;
    for (const int column : columns) {
      for (int example = 0; example < examples; ++example) {
        figures.push_back(forecast_figure(run, example, column, across == 2 ? 520 : 340));
      }
    }
    page.paragraph(
        "The model (blue, with its 90% band) runs free from a held-out start, given the logged "
        "actions, beside what "
        "the plant did (grey)." +
        selection_sentence(run, columns));
    page.figures(figures, across);
  }
  if (!run.forecast_errors.empty()) {
    const std::vector<int> columns = worst_forecast(run, 8);
    page.paragraph("Root-mean-square error on held-out logs, in each column's own units." +
                   selection_sentence(run, columns));
    page.table(error_table(run, columns));
  }
}

}  // namespace inlier::report
