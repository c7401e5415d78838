#include "inlier/world_model/simulation_error.hpp"

#include <algorithm>

#include "inlier/world_model/folds.hpp"

namespace inlier {
namespace {

// No error is taken to be smaller than float32 rounding, in deviations.
constexpr double kLeastError = 1e-7;
// The curvature only steers the search, so a large model takes it from a share of the steps.
constexpr double kMostCurvatureProducts = 2e8;
constexpr int kLeastCurvatureRows = 8;  // For each parameter.
constexpr int kChunk = 192;

// The slopes of a run's forecasts by the parameters, carried forward step by step.
class Sensitivity {
 public:
  explicit Sensitivity(const NarxModel& model)
      : model_(model),
        newest_(model.parameters.size(), model.spec().observation_size()),
        next_(newest_.rows(), newest_.cols()),
        of_block_(newest_.rows()),
        by_newest_(newest_.cols(), newest_.cols()) {
    int reach = 1;
    for (const Tap& tap : model.taps()) {
      if (is_fed_back(tap)) reach = std::max(reach, tap.last);
    }
    sums_.assign(reach + 1, next_);
  }

  // [parameters, n]: those of `pass.next`, where `step` forecasts came before it.
  const Eigen::MatrixXd& advance(int step, const double* row, NarxModel::Pass& pass) {
    next_.setZero();
    model_.add_parameter_slopes(pass, next_);
    if (step > 0) add_feedback(step, row, pass);
    for (int j = 0; j < next_.cols(); ++j) {
      if (pass.free[j] == 0) next_.col(j).setZero();
    }
    newest_.swap(next_);
    if (step == 0) {
      sum(1) = newest_;
    } else {
      sum(step + 1) = sum(step) + newest_;
    }
    return newest_;
  }

 private:
  [[nodiscard]] bool is_fed_back(const Tap& tap) const {
    return tap.form != Tap::Form::one && tap.column < newest_.cols();
  }
  // Of the first `count` forecasts, so that a block of any length costs one subtraction.
  Eigen::MatrixXd& sum(int count) { return sums_[count % sums_.size()]; }

  void add_feedback(int step, const double* row, NarxModel::Pass& pass) {
    model_.differentiate(pass);
    by_newest_.setIdentity();
    for (int i = 0; i < pass.taps.size(); ++i) {
      const Tap& tap = model_.taps()[i];
      if (!is_fed_back(tap)) continue;
      by_newest_.row(tap.column) +=
          tap.origin_slope(row, model_.spec().width()) * pass.tap_slopes.row(i);
      if (tap.form != Tap::Form::difference || tap.first >= step) continue;
      if (tap.last < step) {
        of_block_ = sum(step - tap.first).col(tap.column) - sum(step - tap.last).col(tap.column);
      } else {
        of_block_ = sum(step - tap.first).col(tap.column);
      }
      for (int j = 0; j < next_.cols(); ++j)
        next_.col(j) += tap.block_slope() * pass.tap_slopes(i, j) * of_block_;
    }
    for (int j = 0; j < next_.cols(); ++j) {
      for (int k = 0; k < next_.cols(); ++k) next_.col(j) += by_newest_(k, j) * newest_.col(k);
    }
  }

  const NarxModel& model_;
  Eigen::MatrixXd newest_;
  Eigen::MatrixXd next_;
  Eigen::VectorXd of_block_;
  Eigen::MatrixXd by_newest_;
  std::vector<Eigen::MatrixXd> sums_;
};

}  // namespace

SimulationError::SimulationError(const Dataset& data, const Part& part, const Part& held_out,
                                 int window, int horizon, std::int64_t steps)
    : data_(data), counts_(Eigen::VectorXd::Zero(data.spec.observation_size())) {
  constexpr std::int64_t kLeastRuns = 8;
  std::vector<std::int64_t> starts = anchors(part, window, (horizon + 1) / 2);
  std::erase_if(starts, [&](std::int64_t row) { return contains(held_out, row + 1); });
  for (const std::int64_t start : thinned(starts, std::max(steps / horizon, kLeastRuns))) {
    const std::int64_t end = std::ranges::upper_bound(part, start, {}, &Stretch::end)->end;
    const auto length = static_cast<int>(std::min<std::int64_t>(horizon, end - 1 - start));
    runs_.push_back({start, length, counted_.size()});
    for (std::int64_t row = start + 1; row <= start + length; ++row) {
      const bool is_own = !contains(held_out, row);
      for (int j = 0; j < counts_.size(); ++j) {
        counted_.push_back(is_own && is_fresh(data, row, j));
        counts_[j] += counted_.back() ? 1 : 0;
      }
    }
  }
  counts_ = counts_.cwiseMax(1);
}

template <class OnStep>
void SimulationError::simulate(const NarxModel& model, OnStep on_step) const {
  const int window = model.window();
  const int width = data_.spec.width();
  NarxModel::Pass pass(model);
  Eigen::VectorXd errors(counts_.size());
  std::vector<double> path;
  for (const Run& run : runs_) {
    unwrap(data_.window(run.start + run.steps, window + run.steps), data_.spec, path);
    double* newest = &path[(window - 1) * width];
    std::size_t flag = run.first_flag;
    for (int step = 0; step < run.steps; ++step, newest += width) {
      model.forward(newest, pass);
      for (int j = 0; j < errors.size(); ++j) {
        errors[j] = counted_[flag++] ? pass.next[j] - newest[width + j] : NAN;
        newest[width + j] = pass.next[j];
      }
      on_step(step, newest, pass, errors);
    }
  }
}

Eigen::VectorXd SimulationError::mean_squares(const NarxModel& model) const {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(counts_.size());
  simulate(model,
           [&](int, const double*, const NarxModel::Pass& pass, const Eigen::VectorXd& errors) {
             for (int j = 0; j < sums.size(); ++j) {
               if (!std::isnan(errors[j])) sums[j] += errors[j] * errors[j];
               if (std::isnan(pass.next[j])) sums[j] = HUGE_VAL;
             }
           });
  for (int j = 0; j < sums.size(); ++j) {
    sums[j] =
        sums[j] / counts_[j] + std::pow(kLeastError * data_.spec.observations[j].deviation, 2);
  }
  return sums;
}

double SimulationError::cost(const Eigen::VectorXd& mean_squares) {
  double sum = 0;
  for (const double value : mean_squares) sum += std::log(value);
  return sum / static_cast<double>(mean_squares.size());
}

void SimulationError::expand(const NarxModel& model, const Eigen::VectorXd& mean_squares,
                             double weight, Quadratic& sum) const {
  const auto size = static_cast<double>(model.parameters.size());
  const double affordable =
      std::max(2 * kMostCurvatureProducts / (size * size), kLeastCurvatureRows * size);
  const double share = std::min(1.0, affordable / counts_.sum());
  const Eigen::VectorXd weights = (2 * weight / static_cast<double>(counts_.size())) *
                                  counts_.cwiseProduct(mean_squares).cwiseInverse();
  Sensitivity sensitivity(model);
  Eigen::MatrixXd chunk(model.parameters.size(), kChunk);
  int filled = 0;
  const auto flush = [&] {
    if (filled > 0)
      sum.curvature.selfadjointView<Eigen::Lower>().rankUpdate(chunk.leftCols(filled));
    filled = 0;
  };
  // Steps of the golden ratio pick evenly, and share no period with the runs or the logs.
  double draw = 0;
  simulate(model, [&](int step, const double* newest, NarxModel::Pass& pass,
                      const Eigen::VectorXd& errors) {
    const Eigen::MatrixXd& slopes = sensitivity.advance(step, newest, pass);
    draw += std::numbers::phi - 1;
    if (draw >= 1) draw -= 1;
    for (int j = 0; j < errors.size(); ++j) {
      if (std::isnan(errors[j])) continue;
      sum.gradient += weights[j] * errors[j] * slopes.col(j);
      if (draw >= share) continue;
      chunk.col(filled++) = std::sqrt(weights[j] / share) * slopes.col(j);
      if (filled == kChunk) flush();
    }
  });
  flush();
}

}  // namespace inlier
