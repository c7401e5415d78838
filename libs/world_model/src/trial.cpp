#include "inlier/world_model/trial.hpp"

#include <algorithm>

#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

constexpr int kLongestRun = 4096;
constexpr int kMostRuns = 32;
constexpr std::int64_t kSingleSteps = 1024;
// Under feedback, 2% of one-step error can buy a free run that is far better with a gain near zero.
constexpr double kOneStepSteepness = 40;

double geometric_error(const Eigen::VectorXd& mean_squares, double least) {
  double sum = 0;
  for (const double value : mean_squares) sum += std::log(value + least * least);
  return std::exp(sum / static_cast<double>(2 * mean_squares.size()));
}

}  // namespace

void Trial::Errors::checkpoint(Checkpoint& keep) {
  keep("free_run", free_run);
  keep("one_step", one_step);
}

Trial::Trial(const Dataset& data, const Part& part, std::vector<Part> folds, int history)
    : data_(data), folds_(std::move(folds)) {
  const auto runs_in = [&](const Part& rows, int wanted, int budget) {
    const int steps = feasible_horizon(rows, history, wanted);
    return Runs{thinned(Anchors(rows, history, steps), std::min(budget / steps, kMostRuns)), steps};
  };
  const Runs through = runs_in(part, kLongestRun, 3 * kLongestRun);
  for (const Part& fold : folds_) {
    FoldRuns runs{{runs_in(fold, kLongestRun, kLongestRun)},
                  {thinned(Anchors(fold, history, 1), kSingleSteps)}};
    // A slow drift hardly shows within a fold. Longer runs pass through the other folds' rows too.
    if (through.steps >= 4 * runs.free.front().steps) runs.free.push_back(through);
    runs_.push_back(std::move(runs));
  }
}

int Trial::horizon() const {
  int steps = 1;
  for (const FoldRuns& runs : runs_) steps = std::max(steps, runs.free.back().steps);
  return steps;
}

Eigen::VectorXd Trial::mean_squares(const Dynamics& model, std::span<const Runs> all,
                                    const Part& fold) const {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(data_.spec.observation_size());
  Eigen::VectorXd counts = sums;
  for (const auto& [starts, steps] : all) {
    const std::vector<Matrix> predicted = forecast(model, data_, starts, steps);
    for (int step = 0; step < steps; ++step) {
      for (int i = 0; i < std::ssize(starts); ++i) {
        const std::int64_t row = starts[i] + step + 1;
        if (!contains(fold, row)) continue;
        for (int j = 0; j < sums.size(); ++j) {
          if (!is_fresh(data_, row, j)) continue;
          const Variable& variable = data_.spec.observations[j];
          const double error =
              difference(variable, data_.rows(row, j), predicted[step](i, j)) / variable.deviation;
          sums[j] += std::isnan(error) ? HUGE_VAL : error * error;
          ++counts[j];
        }
      }
    }
  }
  return sums.cwiseQuotient(counts.cwiseMax(1));
}

Trial::Errors Trial::errors(const Dynamics& model, int fold) const {
  return {mean_squares(model, runs_[fold].free, folds_[fold]),
          mean_squares(model, {&runs_[fold].single, 1}, folds_[fold])};
}

Trial::Errors Trial::pooled(std::span<const Errors> errors) {
  Errors sum = errors.front();
  for (const Errors& more : errors.subspan(1)) {
    sum.free_run += more.free_run;
    sum.one_step += more.one_step;
  }
  const auto count = static_cast<double>(errors.size());
  return {sum.free_run / count, sum.one_step / count};
}

double Trial::score(std::span<const Errors> errors, int first_fold) const {
  constexpr double kRounding = 1e-7;
  const Errors own = pooled(errors);
  const double free_run = geometric_error(own.free_run, kNegligible);
  if (reference_.empty()) return free_run;
  const Errors reference = pooled(std::span(reference_).subspan(first_fold, errors.size()));
  const double excess =
      geometric_error(own.one_step, kRounding) / geometric_error(reference.one_step, kRounding);
  return excess > 1 ? free_run * std::pow(excess, kOneStepSteepness) : free_run;
}

}  // namespace inlier
