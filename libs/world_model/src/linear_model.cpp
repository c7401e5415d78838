#include "inlier/world_model/linear_model.hpp"

#include <Eigen/Cholesky>

#include "inlier/kernels/products.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

Eigen::MatrixXd sums_over_reports(const Dataset& data, std::span<const std::int64_t> rows, int j,
                                  const Encoder& encoder) {
  const int size = encoder.size() + 1;
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(size, size + 1);
  for (const std::int64_t row : rows) {
    const int steps = steps_between_reports(data, row, j);
    if (steps == 0) continue;
    Matrix encoded(steps, encoder.size());
    encoder.encode(data.window(row, steps), encoded.data());
    const float change =
        difference(data.spec.observations[j], data.rows(row + 1, j), data.rows(row, j));
    Eigen::RowVectorXd terms(size + 1);
    terms << encoded.colwise().mean().cast<double>(), 1, static_cast<double>(change) / steps;
    sums += terms.head(size).transpose() * terms;
  }
  return sums;
}

}  // namespace

LinearModel::LinearModel(const Spec& spec, int window)
    : LinearModel(spec, LagBlocks(window, Encoder(spec).size())) {}

LinearModel::LinearModel(const Spec& spec, LagBlocks blocks)
    : bias(Vector::Zero(spec.observation_size())), encoder_(spec), blocks_(std::move(blocks)) {
  weights.setZero(spec.observation_size(), blocks_.size());
  for (int j = 0; j < spec.observation_size(); ++j) {
    if (spec.observations[j].angle) angles_.push_back(j);
  }
}

void LinearModel::predict(const History& history, int first_lane, Rows next) const {
  const Matrix encoded = encode(history, first_lane, static_cast<int>(next.rows()));
  advance(history, first_lane, change(kernels::view_of(encoded)), next);
}

Matrix LinearModel::encode(const History& history, int first_lane, int count) const {
  Matrix encoded(count, weights.cols());
  const bool sums = blocks_.count() < window();
  Vector rows(sums ? window() * encoder_.size() : 0);
  for (int i = 0; i < count; ++i) {
    encoder_.encode(history.last(first_lane + i, window()), sums ? rows.data() : &encoded(i, 0));
    if (sums) blocks_.sum(rows.data(), &encoded(i, 0));
  }
  return encoded;
}

Matrix LinearModel::change(kernels::ConstView encoded) const {
  Matrix result(weights.rows(), encoded.rows);
  kernels::dots(kernels::view_of(weights), encoded, bias.data(), kernels::view_of(result));
  return result;
}

void LinearModel::advance(const History& history, int first_lane, const Matrix& change,
                          Rows next) const {
  kernels::transpose(kernels::view_of(change), kernels::view_of(next));
  for (int i = 0; i < next.rows(); ++i) {
    const float* const state = history.state(first_lane + i).data();
    float* const values = &next(i, 0);
#pragma omp simd
    for (int j = 0; j < next.cols(); ++j) values[j] += state[j];
    for (const int j : angles_) values[j] = static_cast<float>(wrap_angle(values[j]));
  }
}

Dynamics::PullBack LinearModel::pull_back(int lanes) const {
  return [this, lanes](const History& history, const Matrix& d_next, Matrix& d_rows) {
    pull_back(history, d_next, Matrix::Zero(lanes, weights.cols()), d_rows);
  };
}

void LinearModel::pull_back(const History& history, const Matrix& d_next, Matrix d_encoded,
                            Matrix& d_rows) const {
  using kernels::view_of;
  kernels::multiply(view_of(d_next), view_of(weights), view_of(d_encoded), {.accumulate = true});
  const bool sums = blocks_.count() < window();
  Vector d_window(sums ? window() * encoder_.size() : 0);
  for (int lane = 0; lane < history.lanes(); ++lane) {
    const std::span<const float> rows = history.last(lane, window());
    if (sums) blocks_.pull_back(&d_encoded(lane, 0), d_window.setZero().data());
    encoder_.pull_back(rows, sums ? d_window.data() : &d_encoded(lane, 0),
                       row_span(d_rows, lane).last(rows.size()).data());
  }
  // The model predicts a change of the newest observations.
  d_rows.middleCols(d_rows.cols() - std::ssize(history.row(0)), d_next.cols()) += d_next;
}

void LinearModel::checkpoint(Checkpoint& keep) {
  keep("weights", std::span<float>(weights.data(), weights.size()));
  keep("bias", std::span<float>(bias.data(), bias.size()));
}

LeastSquares::LeastSquares(const Dataset& data, std::span<const std::int64_t> rows, int window)
    : blank_(data.spec, window) {
  constexpr std::int64_t kChunk = 512;
  const Eigen::Index size = blank_.weights.cols() + 1;
  const int n = data.spec.observation_size();
  gram_.setZero(size, size);
  moments_.setZero(size, n);
  Vector encoded = Vector::Ones(size);
  for (std::int64_t first = 0; first < std::ssize(rows); first += kChunk) {
    const std::int64_t count = std::min(kChunk, std::ssize(rows) - first);
    Eigen::MatrixXd inputs(size, count);
    Eigen::MatrixXd changes(count, n);
    for (int i = 0; i < count; ++i) {
      const std::int64_t row = rows[first + i];
      blank_.encoder().encode(data.window(row, window), encoded.data());
      inputs.col(i) = encoded.cast<double>();
      for (int j = 0; j < n; ++j) {
        changes(i, j) =
            difference(data.spec.observations[j], data.rows(row + 1, j), data.rows(row, j));
      }
    }
    gram_.selfadjointView<Eigen::Lower>().rankUpdate(inputs);
    moments_.noalias() += inputs * changes;
  }
  for (const int j : slow_observations(data))
    slow_[j] = sums_over_reports(data, rows, j, blank_.encoder());
}

LeastSquares& LeastSquares::operator+=(const LeastSquares& other) {
  gram_ += other.gram_;
  moments_ += other.moments_;
  for (auto& [j, sums] : slow_) sums += other.slow_.at(j);
  return *this;
}

LeastSquares& LeastSquares::operator-=(const LeastSquares& other) {
  gram_ -= other.gram_;
  moments_ -= other.moments_;
  for (auto& [j, sums] : slow_) sums -= other.slow_.at(j);
  return *this;
}

LinearModel LeastSquares::solve(double action_ridge, double smoothing) const {
  const Eigen::Index inputs = blank_.weights.cols();
  const Encoder& encoder = blank_.encoder();
  const double rows = std::max(gram_(inputs, inputs), 1.0);
  Eigen::MatrixXd ridged = gram_;
  for (Eigen::Index i = 0; i <= inputs; ++i) {
    const bool is_action = i < inputs && i % encoder.size() >= encoder.state_size();
    ridged(i, i) += rows * (is_action ? action_ridge : kRidge);
    if (!is_action) continue;
    // Rows run from the oldest, and before that one the weights are 0.
    const Eigen::Index lag = blank_.window() - i / encoder.size();
    const double weight = rows * smoothing * static_cast<double>(lag * lag);
    ridged(i, i) += weight;
    if (const Eigen::Index older = i - encoder.size(); older >= 0) {
      ridged(older, older) += weight;
      ridged(i, older) -= weight;
    }
  }
  const Eigen::MatrixXd solution = ridged.llt().solve(moments_);
  LinearModel model = blank_;
  model.weights = solution.topRows(inputs).transpose().cast<float>();
  model.bias = solution.row(inputs).transpose().cast<float>();
  // Reports are few, so a slow observation follows from the newest row alone.
  for (const auto& [j, sums] : slow_) {
    const int size = encoder.size();
    Eigen::MatrixXd gram = sums.leftCols(size + 1);
    gram.diagonal().array() += kActionRidge * std::max(sums(size, size), 1.0);
    const Eigen::VectorXd gains = gram.llt().solve(sums.col(size + 1));
    model.weights.row(j).setZero();
    model.weights.row(j).tail(size) = gains.head(size).transpose().cast<float>();
    model.bias[j] = static_cast<float>(gains[size]);
  }
  return model;
}

}  // namespace inlier
