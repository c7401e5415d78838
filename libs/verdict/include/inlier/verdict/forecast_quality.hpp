#pragma once

#include "inlier/report/model_report.hpp"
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
  ModelReport model;  ///< All but its families.

  /// The world model's error over that of "no change".
  struct Ratio {
    int steps = 0;
    double value = 0;
  };
  Ratio early;    ///< 20 steps ahead, where the test rows have room.
  Ratio settled;  ///< At the plant's settling time, where it has one that is longer.
  /// An action that first moves the plant after more rows than the model sees.
  struct UnseenAction {
    std::string name;
    int dead_time = 0;
    int window = 0;
  };
  std::optional<UnseenAction> unseen;
  /// [n] errors: half a window ahead, on the rows that it learned from; and as
  /// FittedModels::usual_errors.
  std::vector<double> short_term;
  std::vector<double> usual;
};

}  // namespace inlier
