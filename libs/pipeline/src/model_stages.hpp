#pragma once

#include "inlier/verdict/forecast_quality.hpp"
#include "prepared_logs.hpp"
#include "run_writer.hpp"

namespace inlier {

/// The stages that fit `models`. Each returns the fingerprint of its result.
class ModelStages {
 public:
  ModelStages(const Config& config, const PreparedLogs& logs, FittedModels& models,
              RunWriter& writer)
      : config_(config), logs_(logs), models_(models), writer_(writer) {}

  /// Fits them all, judges the forecasts and whether the logs cover the task, and sets the limits'
  /// margins and the discount. Returns what stands for the models in the keys of later stages.
  Json run(int threads);

 private:
  [[nodiscard]] Rng rng(std::string_view stage) const { return Rng(config_.seed).fork(stage); }
  std::string fit_dynamics();
  std::string fit_density();
  // Empty unless the reward or the ends of episodes are learned from the logs.
  std::string fit_outcomes();
  void judge_dynamics(ForecastQuality quality);
  void judge_density();
  void limit_the_learned_reward();
  void allow_for_dead_time(int steps);
  void show_model(ModelReport model);

  const Config& config_;
  const PreparedLogs& logs_;
  FittedModels& models_;
  RunWriter& writer_;
};

/// What the fitted region says of the task, in `verdict` and in `summary`.
void judge_coverage(const PreparedLogs& logs, const FittedModels& models, Verdict& verdict,
                    Json& summary);

}  // namespace inlier
