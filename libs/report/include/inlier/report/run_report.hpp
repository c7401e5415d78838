#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/metrics.hpp"
#include "inlier/core/verdict.hpp"
#include "inlier/report/loop_report.hpp"
#include "inlier/report/page.hpp"
#include "inlier/report/step_response.hpp"

namespace inlier {

struct ModelReport;
struct SignOff;

/// What a run's page shows. Whatever is left empty is left out. Values are in the log's units.
struct RunReport {
  struct Score {
    std::string name;  ///< Such as "Policy".
    double mean_return = 0;
    double low = 0;  ///< The 95% interval of the mean; not shown unless low < high.
    double high = 0;
    std::optional<double> entry_rate;  ///< The share of episodes that leave the data.
    std::optional<double> penalty;     ///< The mean for an episode.
  };
  /// From one held-out start, which is row 0. Both are [steps + 1, n or more].
  struct Forecast {
    Matrix logged;
    Matrix predicted;
    Matrix band;  ///< Empty, or how far from `predicted` 90% of the values are to lie.
  };
  struct ForecastErrors {
    std::string predictor;
    std::map<int, std::vector<double>> by_steps;  ///< Steps ahead to [n] root-mean-square errors.
  };
  struct Choice {
    std::string key;
    std::string value;
    std::string why;
  };
  struct StageTime {
    std::string stage;
    double seconds = 0;
  };

  std::string title = "Policy report";
  Spec spec;
  Verdict verdict;
  std::vector<report::Headline> headlines;
  std::vector<std::string> notes;
  std::vector<Score> scores;
  std::shared_ptr<const SignOff> sign_off;
  /// For each reading: its name, its logged range and its valid range.
  std::vector<std::vector<std::string>> valid_readings;

  std::shared_ptr<const Dataset> logs;  ///< Null in on-line runs.
  /// states: [B, n + d]. A depth above 0 is penalised; `outside` is out of the data.
  std::function<void(ConstRows states, std::span<float> depth, std::span<std::uint8_t> outside)>
      region;
  std::vector<int> region_columns;  ///< The state columns that `region` reads.
  std::vector<Matrix> paths;        ///< The policy's episodes, each [steps + 1, spec.width()].

  std::vector<report::CaptionedTable> loops;
  std::vector<StepResponse> step_responses;

  std::vector<Forecast> forecasts;
  std::vector<ForecastErrors> forecast_errors;  ///< The world model's first.
  std::shared_ptr<const ModelReport> model;

  Metrics metrics;
  std::string step_unit = "steps";  ///< Of every curve but those tagged "dynamics/...".
  std::vector<Choice> choices;
  std::vector<StageTime> stage_times;
  std::string config;  ///< The resolved config, as text.
};

/// One self-contained HTML page. Its size does not grow with the logs: it draws a selection of
/// columns and paths, and says which. Throws Error where shapes do not match `spec`.
std::string render_run_report(const RunReport& run);

}  // namespace inlier
