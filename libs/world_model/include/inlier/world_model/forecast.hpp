#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"

namespace inlier {

/// `to - from`, the short way round for an angle.
inline float difference(const Variable& variable, float to, float from) {
  return variable.angle ? static_cast<float>(wrap_angle(to - from)) : to - from;
}

/// The observations that are stale in some rows, as a slow analyser's are.
std::vector<int> slow_observations(const Dataset& data);

/// If an observation is fresh after `row`, the steps since it last was. Otherwise, or if that was
/// before the episode began, 0.
int steps_between_reports(const Dataset& data, std::int64_t row, int observation);

/// Runs a model open-loop from each of `starts`, under the logged actions and disturbances.
/// Element k is [starts, n]: the observations k + 1 steps on. Each start needs the model's window
/// behind it and `steps` rows ahead.
std::vector<Matrix> forecast(const Dynamics& model, const Dataset& data,
                             std::span<const std::int64_t> starts, int steps);

/// [steps, n]: the root mean square error of those forecasts, in the log's units.
Eigen::MatrixXd forecast_errors(const Dynamics& model, const Dataset& data,
                                std::span<const std::int64_t> starts, int steps);

/// Errors in standard deviations, as one root mean square; infinite if any is not finite.
double overall_error(const Eigen::MatrixXd& errors, const Spec& spec);

/// [rows, n]: what was logged `steps` after each row, less what the model forecasts.
Matrix forecast_misses(const Dynamics& model, const Dataset& data,
                       std::span<const std::int64_t> rows, int steps);

/// The same one step on, less their mean: the noise that the model leaves unexplained.
Matrix noise_of(const Dynamics& model, const Dataset& data, std::span<const std::int64_t> rows);

/// Predicts that nothing changes.
std::unique_ptr<Dynamics> no_change();

/// The mean of some models' predictions.
std::shared_ptr<const Dynamics> mean_of(std::vector<std::shared_ptr<const Dynamics>> members,
                                        const Spec& spec);

}  // namespace inlier
