#pragma once

#include <span>
#include <vector>

#include "inlier/world_model/narx_model.hpp"

namespace inlier {

/// A cost's gradient and its Gauss-Newton curvature, of which only the lower triangle is filled.
struct Quadratic {
  explicit Quadratic(Eigen::Index size)
      : gradient(Eigen::VectorXd::Zero(size)), curvature(Eigen::MatrixXd::Zero(size, size)) {}

  Eigen::VectorXd gradient;
  Eigen::MatrixXd curvature;
};

/// The mean, over the observations, of the logarithm of a NarxModel's mean squared error, as it
/// runs free from logged windows. With the logarithm no column drowns another.
class SimulationError {
 public:
  /// Runs of up to `horizon` steps within `part`, of about `steps` steps in all. They pass through
  /// `held_out` rows and stale values, but errors there do not count. `data` outlives it.
  SimulationError(const Dataset& data, const Part& part, const Part& held_out, int window,
                  int horizon, std::int64_t steps);

  /// [n], in the log's units. Not finite where the model diverges.
  [[nodiscard]] Eigen::VectorXd mean_squares(const NarxModel& model) const;
  /// From mean_squares(); infinite where those are not finite.
  static double cost(const Eigen::VectorXd& mean_squares);
  /// Adds `weight` times the cost's expansion about the model, whose mean_squares() are given.
  void expand(const NarxModel& model, const Eigen::VectorXd& mean_squares, double weight,
              Quadratic& sum) const;

 private:
  struct Run {
    std::int64_t start;
    int steps;
    std::size_t first_flag;  // In `counted_`.
  };

  /// Calls on_step(step, newest row, pass, errors) along each run. An error is NaN where it does
  /// not count.
  template <class OnStep>
  void simulate(const NarxModel& model, OnStep on_step) const;

  const Dataset& data_;
  std::vector<Run> runs_;
  std::vector<bool> counted_;  // By run, step and observation.
  Eigen::VectorXd counts_;
};

}  // namespace inlier
