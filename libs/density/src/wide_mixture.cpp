#include "wide_mixture.hpp"

#include <algorithm>

#include "inlier/density/mixture_graph.hpp"
#include "inlier/kernels/products.hpp"

namespace inlier {

using kernels::view_of;

Matrix times_upper(const Matrix& points, const Matrix& upper) {
  constexpr int kPanel = 64;
  Matrix result(points.rows(), points.cols());
  const auto size = static_cast<int>(points.cols());
  for (int first = 0; first < size; first += kPanel) {
    const int count = std::min(kPanel, size - first);
    kernels::multiply(view_of(points),
                      view_of(upper).slice_rows(0, first + count).slice_cols(first, count),
                      view_of(result).slice_cols(first, count));
  }
  return result;
}

WideMixture::WideMixture(const Mixture& mixture)
    : periods_(mixture.periods().begin(), mixture.periods().end()) {
  for (int index = 0; index < mixture.size(); ++index) {
    const WhitenedUnit unit = whitened_unit(mixture, index, mixture.dimensions());
    units_.push_back({unit.mean.transpose().cast<float>(), unit.whitening.transpose().cast<float>(),
                      unit.log_peak});
  }
}

Matrix WideMixture::offsets(ConstRows points, const Unit& unit) const {
  constexpr float kFarthest = 1e12F;  // Keeps the sum of the squares finite.
  Matrix result(points.rows(), points.cols());
  for (Eigen::Index row = 0; row < points.rows(); ++row)
    result.row(row) = (points.row(row) - unit.mean).cwiseMax(-kFarthest).cwiseMin(kFarthest);
  for (int j = 0; j < result.cols(); ++j) {
    if (periods_[j] == 0) continue;
    for (float& value : result.col(j))
      value = static_cast<float>(std::remainder(value, periods_[j]));
  }
  return result;
}

Eigen::ArrayXd WideMixture::log_density(ConstRows points, Matrix& shares) const {
  constexpr double kLeastLogShare = -30;  // Below it a share is 0, well clear of slow subnormals.
  Eigen::ArrayXXd logs(points.rows(), std::ssize(units_));
  for (int k = 0; k < logs.cols(); ++k) {
    const Unit& unit = units_[k];
    const Vector squares =
        times_upper(offsets(points, unit), unit.whitening).rowwise().squaredNorm();
    logs.col(k) =
        unit.log_peak - squares.array().min(std::numeric_limits<float>::max()).cast<double>() / 2;
  }
  const Eigen::ArrayXd peaks = logs.rowwise().maxCoeff();
  logs.colwise() -= peaks;
  logs = (logs > kLeastLogShare).select(logs.max(kLeastLogShare).exp(), 0);
  const Eigen::ArrayXd sums = logs.rowwise().sum();
  shares = (logs.colwise() / sums).cast<float>();
  return peaks + sums.log();
}

double WideMixture::batch_step(Mixture& mixture, ConstRows points) {
  constexpr Eigen::Index kChunk = 256;  // Rows that are summed in float32.
  constexpr double kLeastWeight = 1e-12;
  const WideMixture before(mixture);
  const Eigen::Index size = points.cols();
  // About the old means.
  std::vector sums(mixture.size(),
                   Gaussian{0, Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Zero(size, size)});
  double log_likelihood = 0;
  Matrix shares;
  Matrix scatter(size, size);
  for (Eigen::Index first = 0; first < points.rows(); first += kChunk) {
    const auto chunk = points.middleRows(first, std::min(kChunk, points.rows() - first));
    log_likelihood += before.log_density(chunk, shares).sum();
    for (int k = 0; k < mixture.size(); ++k) {
      std::vector<int> own;
      for (int row = 0; row < chunk.rows(); ++row) {
        if (shares(row, k) > 0) own.push_back(row);
      }
      if (own.empty()) continue;
      const Matrix apart = before.offsets(chunk(own, Eigen::placeholders::all), before.units_[k]);
      const Matrix weighted = shares.col(k)(own).asDiagonal() * apart;
      kernels::multiply_transposed(view_of(weighted), view_of(apart), view_of(scatter));
      sums[k].weight += shares.col(k).sum();
      sums[k].mean += weighted.colwise().sum().transpose().cast<double>();
      sums[k].covariance += scatter.transpose().cast<double>();
    }
  }
  Mixture after({mixture.floors().begin(), mixture.floors().end()}, before.periods_);
  for (int k = 0; k < mixture.size(); ++k) {
    const auto& [weight, sum, squares] = sums[k];
    Gaussian unit = mixture.unit(k);
    unit.weight = std::max(weight, kLeastWeight);
    if (weight >= kLeastWeight) {
      const Eigen::VectorXd move = sum / weight;
      unit.mean = before.units_[k].mean.transpose().cast<double>() + move;
      unit.covariance = squares / weight - move * move.transpose();
    }
    after.add(unit);
  }
  mixture = std::move(after);
  return log_likelihood / static_cast<double>(points.rows());
}

}  // namespace inlier
