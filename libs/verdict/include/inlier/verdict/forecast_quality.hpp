#pragma once

#include "inlier/report/run_report.hpp"
#include "inlier/world_model/fitted_models.hpp"

namespace inlier {

/// Forecasts of the test rows by the world model, beside "no change" and linear models.
struct ForecastQuality {
  ForecastQuality(const FittedModels& models, const Split& split);

  /// {PREDICTOR: {STEPS: {OBSERVATION: root mean square error}}}
  [[nodiscard]] Json json(const Spec& spec) const;
  void judge(Verdict& verdict) const;

  std::vector<RunReport::ForecastErrors> errors;
  std::vector<RunReport::Forecast> examples;
  /// The world model's error over that of "no change", at `judged_steps`.
  double ratio = 0;
  int judged_steps = 0;
  /// [n] errors: half a window ahead, on the rows that it learned from; and as
  /// FittedModels::usual_errors.
  std::vector<double> short_term;
  std::vector<double> usual;
};

}  // namespace inlier
