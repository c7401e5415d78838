#include "inlier/world_model/forecast.hpp"

#include <algorithm>

namespace inlier {
namespace {

class NoChange final : public Dynamics {
 public:
  [[nodiscard]] int window() const override { return 1; }
  void predict(const History& history, int first_lane, Rows next) const override {
    for (int i = 0; i < next.rows(); ++i) {
      std::copy_n(history.state(first_lane + i).data(), next.cols(), &next(i, 0));
    }
  }
};

class Mean final : public Dynamics {
 public:
  Mean(std::vector<std::shared_ptr<const Dynamics>> members, const Spec& spec)
      : members_(std::move(members)), observations_(spec.observations) {}

  [[nodiscard]] int window() const override { return longest_window(members_); }

  [[nodiscard]] std::int64_t cost() const override {
    return std::ssize(members_) * members_.front()->cost();
  }

  void predict(const History& history, int first_lane, Rows next) const override {
    members_.front()->predict(history, first_lane, next);
    Matrix other(next.rows(), next.cols());
    for (std::size_t k = 1; k < members_.size(); ++k) {
      members_[k]->predict(history, first_lane, other);
      for (int i = 0; i < next.rows(); ++i) {
        for (int j = 0; j < next.cols(); ++j) {
          const float step = difference(observations_[j], next(i, j), other(i, j));
          next(i, j) = difference(observations_[j], next(i, j), step / static_cast<float>(k + 1));
        }
      }
    }
  }

 private:
  std::vector<std::shared_ptr<const Dynamics>> members_;
  std::vector<Variable> observations_;
};

// What was logged `ahead` rows after each start, less `predicted`.
Matrix misses(const Matrix& predicted, const Dataset& data, std::span<const std::int64_t> starts,
              int ahead) {
  Matrix result(predicted.rows(), predicted.cols());
  for (int i = 0; i < result.rows(); ++i) {
    for (int j = 0; j < result.cols(); ++j) {
      result(i, j) =
          difference(data.spec.observations[j], data.rows(starts[i] + ahead, j), predicted(i, j));
    }
  }
  return result;
}

}  // namespace

std::vector<int> slow_observations(const Dataset& data) {
  std::vector<int> slow;
  for (int j = 0; j < data.stale.cols(); ++j) {
    if (!data.stale.col(j).isZero()) slow.push_back(j);
  }
  return slow;
}

int steps_between_reports(const Dataset& data, std::int64_t row, int observation) {
  if (data.stale(row + 1, observation) != 0) return 0;
  for (std::int64_t last = row, begin = data.episode_of(row).begin; last >= begin; --last) {
    if (data.stale(last, observation) == 0) return static_cast<int>(row + 1 - last);
  }
  return 0;
}

std::vector<Matrix> forecast(const Dynamics& model, const Dataset& data,
                             std::span<const std::int64_t> starts, int steps) {
  const auto lanes = static_cast<int>(starts.size());
  const int window = model.window();
  const Spec& spec = data.spec;
  History history(spec, lanes, window);
  for (int i = 0; i < lanes; ++i) {
    history.start(i, data.rows.middleRows(starts[i] - window + 1, window), window);
  }
  std::vector<Matrix> result(steps, Matrix(lanes, spec.observation_size()));
  Matrix rows(lanes, spec.width());
  for (int step = 0; step < steps; ++step) {
    model.predict(history, 0, result[step]);
    for (int i = 0; i < lanes; ++i) rows.row(i) = data.rows.row(starts[i] + step + 1);
    rows.leftCols(spec.observation_size()) = result[step];
    history.push(rows.leftCols(spec.state_size()));
    history.choose(rows.rightCols(spec.action_size()));
  }
  return result;
}

Eigen::MatrixXd forecast_errors(const Dynamics& model, const Dataset& data,
                                std::span<const std::int64_t> starts, int steps) {
  const std::vector<Matrix> predicted = forecast(model, data, starts, steps);
  Eigen::MatrixXd errors(steps, data.spec.observation_size());
  for (int step = 0; step < steps; ++step) {
    errors.row(step) =
        misses(predicted[step], data, starts, step + 1).cast<double>().colwise().norm() /
        std::sqrt(starts.size());
  }
  return errors;
}

double overall_error(const Eigen::MatrixXd& errors, const Spec& spec) {
  double squares = 0;
  for (int j = 0; j < errors.cols(); ++j) {
    squares += (errors.col(j) / spec.observations[j].deviation).squaredNorm();
  }
  return std::isfinite(squares) ? std::sqrt(squares / static_cast<double>(errors.size()))
                                : HUGE_VAL;
}

Matrix forecast_misses(const Dynamics& model, const Dataset& data,
                       std::span<const std::int64_t> rows, int steps) {
  return misses(forecast(model, data, rows, steps).back(), data, rows, steps);
}

Matrix noise_of(const Dynamics& model, const Dataset& data, std::span<const std::int64_t> rows) {
  Matrix residuals = forecast_misses(model, data, rows, 1);
  for (const int j : slow_observations(data)) {
    // A report shows the error of all the steps since the last, and a stale row shows none.
    for (int i = 0; i < residuals.rows(); ++i) {
      const int steps = steps_between_reports(data, rows[i], j);
      const std::int64_t last = rows[i] + 1 - steps;
      const bool shows = steps > 0 && last - data.episode_of(last).begin + 1 >= model.window();
      residuals(i, j) = shows ? forecast_misses(model, data, {&last, 1}, steps)(0, j) : 0;
    }
  }
  return residuals.rowwise() - residuals.colwise().mean();
}

std::unique_ptr<Dynamics> no_change() { return std::make_unique<NoChange>(); }

std::shared_ptr<const Dynamics> mean_of(std::vector<std::shared_ptr<const Dynamics>> members,
                                        const Spec& spec) {
  return std::make_shared<Mean>(std::move(members), spec);
}

}  // namespace inlier
