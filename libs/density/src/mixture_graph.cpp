#include "inlier/density/mixture_graph.hpp"

#include <Eigen/Cholesky>
#include <numbers>

namespace inlier {
namespace {

using graph::Value;

// Keeps the square of an offset finite.
constexpr double kFarthest = 1e12;
// Far enough for a log density to reach its floor.
constexpr double kFarthestScored = 1e15;
constexpr double kLargestDistance = 1e37;

// The Cholesky factor of a unit's covariance and floor.
Eigen::MatrixXd root(const Mixture& mixture, const Gaussian& unit) {
  Eigen::MatrixXd covariance = unit.covariance;
  covariance.diagonal() += Eigen::VectorXd::Map(mixture.floors().data(), mixture.dimensions());
  return covariance.llt().matrixL();
}

// The mixture's marginal over its first `columns`.
Archive marginal_weights(const Mixture& mixture, const std::string& name, int columns) {
  std::vector<double> means;
  std::vector<double> whitening;
  std::vector<double> log_peaks;
  for (int index = 0; index < mixture.size(); ++index) {
    const WhitenedUnit unit = whitened_unit(mixture, index, columns);
    for (int i = 0; i < columns; ++i) {
      means.push_back(unit.mean[i]);
      for (int j = 0; j < columns; ++j) whitening.push_back(unit.whitening(i, j));
    }
    log_peaks.push_back(unit.log_peak);
  }
  const std::span<const double> periods = mixture.periods().first(columns);
  std::vector<double> frequencies;
  for (const double period : periods) frequencies.push_back(period > 0 ? 1 / period : 0);

  Archive weights;
  auto& tensors = weights.tensors;
  tensors[name + "_means"] = Tensor::of(means, {mixture.size(), columns});
  tensors[name + "_whitening"] = Tensor::of(whitening, {mixture.size(), columns, columns});
  tensors[name + "_log_peaks"] = Tensor::of(log_peaks);
  tensors[name + "_periods"] = Tensor::of(periods);
  tensors[name + "_frequencies"] = Tensor::of(frequencies);
  return weights;
}

// [d, K]: how axis `j` of an offset enters each whitened axis of each unit.
Value whitening_of(graph::Graph& graph, const std::string& name, int j) {
  const Value all = graph.weight(name + "_whitening");
  return all.col(j).reshaped(all.rows() / all.cols(), all.cols()).transposed();
}

// [d, K]: the point's whitened offset from each unit. Units lie along a row, which is the long way.
Value whitened(Value point, const std::string& name, double farthest = kFarthest) {
  graph::Graph& graph = point.graph();
  const Value means = graph.weight(name + "_means").transposed();
  const std::vector<double> periods = graph.numbers(name + "_periods");
  const Value near = clamp(point, -farthest, farthest);
  const auto share_of = [&](int j) {
    return wrapped(near.col(j) - means.row(j), {periods.at(j)}) * whitening_of(graph, name, j);
  };
  Value white = share_of(0);
  for (int j = 1; j < point.cols(); ++j) white = white + share_of(j);
  return white;
}

Value column_sums(Value x) { return matmul(x.graph().filled(1, 1, x.rows()), x); }

}  // namespace

WhitenedUnit whitened_unit(const Mixture& mixture, int index, int columns) {
  const Gaussian unit = mixture.unit(index);
  const Eigen::MatrixXd lower = root(mixture, unit).topLeftCorner(columns, columns);
  return {unit.mean.head(columns),
          lower.triangularView<Eigen::Lower>().solve(Eigen::MatrixXd::Identity(columns, columns)),
          std::log(unit.weight / mixture.total_weight()) - lower.diagonal().array().log().sum() -
              columns * std::log(2 * std::numbers::pi) / 2};
}

Archive log_density_weights(const Mixture& mixture, const std::string& name) {
  return marginal_weights(mixture, name, mixture.dimensions());
}

Value describe_log_density(Value point, const std::string& name) {
  const Value distances =
      min(column_sums(square(whitened(point, name, kFarthestScored))), kLargestDistance);
  return log_sum_exp(point.graph().weight(name + "_log_peaks") - distances * 0.5);
}

Archive conditional_mean_weights(const Mixture& mixture, const std::string& name) {
  const int last = mixture.dimensions() - 1;
  std::vector<double> levels;
  std::vector<double> slopes;
  for (int index = 0; index < mixture.size(); ++index) {
    const Gaussian unit = mixture.unit(index);
    const Eigen::MatrixXd lower = root(mixture, unit);
    levels.push_back(unit.mean[last]);
    for (int j = 0; j < last; ++j) slopes.push_back(lower(last, j));
  }
  Archive weights = marginal_weights(mixture, name, last);
  weights.tensors[name + "_levels"] = Tensor::of(levels);
  weights.tensors[name + "_slopes"] = Tensor::of(slopes, {mixture.size(), last});
  return weights;
}

// The whitening is lower triangular, so the candidates move only the last whitened axes.
Value describe_conditional_mean(Value shared, Value candidates, const std::string& name) {
  graph::Graph& graph = shared.graph();
  const int fixed = shared.cols();
  const int varied = candidates.cols();
  const Value base = whitened(graph::beside({shared, graph.filled(0, 1, varied)}), name);
  const Value slopes = graph.weight(name + "_slopes").transposed();
  const Value leading = base.middle_rows(0, fixed);
  Value distances = column_sums(square(leading));
  const Value levels = graph.weight(name + "_levels") + column_sums(base * slopes);
  const Value whitening = graph.weight(name + "_whitening");
  const int axes = fixed + varied;
  const Value by_unit = whitening.reshaped(whitening.rows() / axes, axes * axes);
  Value rises = graph.filled(0, 1, 1);
  for (int i = fixed; i < axes; ++i) {
    const Value moved =
        matmul(candidates, by_unit.middle_cols(i * axes + fixed, varied).transposed());
    distances = distances + square(base.row(i) + moved);
    rises = rises + moved * slopes.row(i);
  }
  const Value terms = graph.weight(name + "_log_peaks") - distances * 0.5;
  const Value shares = exp(terms - row_max(terms));
  const auto means_less = [&](const graph::Operand& origin) {
    return row_sum(shares * (levels - origin + rises)) / row_sum(shares);
  };
  // Summed again about the largest, so that float32 tells the best candidates apart.
  return means_less(row_max(means_less(0.0).flat()));
}

}  // namespace inlier
