#include "whitening.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <complex>
#include <limits>

#include "inlier/core/statistics.hpp"
#include "wide_mixture.hpp"

namespace inlier {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr float kLargestAngle = 1e7F;     // Beyond it, floats lie a radian apart.
constexpr double kNarrowAngle = 1.0 / 3;  // The circular deviation under which one is whitened.

// Beyond this, the product with the matrix could overflow float32.
constexpr double kFarthestOffset = 1e25;

// A far outlier lies over kFenceSpans times the span of the other rows beyond either end of it.
constexpr double kFenceTail = 0.01;
constexpr double kFenceSpans = 3;

// The usual gap between a sensor's levels. A few levels are settings, with nothing between them.
double resolution(const Eigen::VectorXd& column) {
  constexpr std::size_t kFewestGaps = 4;
  constexpr Eigen::Index kSample = 20'000;
  std::vector<double> values;
  const Eigen::Index stride = column.size() / kSample + 1;
  for (Eigen::Index i = 0; i < column.size(); i += stride) values.push_back(column[i]);
  std::ranges::sort(values);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1]) gaps.push_back(values[i] - values[i - 1]);
  }
  return gaps.size() < kFewestGaps ? 0 : quantile(std::move(gaps), 0.5);
}

// The width of the uniform noise that a column gets. It closes the gaps between a sensor's levels,
// and gives a thickness to constant and collinear columns, which have no density without one.
double dither_width(const Eigen::VectorXd& offsets, double centre, double deviation) {
  constexpr double kLeastDeviations = 0.05;
  constexpr double kShareOfAConstant = 0.01;
  if (deviation == 0) return centre == 0 ? 1 : kShareOfAConstant * std::abs(centre);
  return std::clamp(resolution(offsets), kLeastDeviations * deviation, deviation);
}

}  // namespace

Whitening::Whitening(const Spec& spec, std::vector<int> columns)
    : columns_(std::move(columns)), limits_(spec.state_size(), std::numeric_limits<float>::max()) {
  for (const int column : columns_) {
    turns_.push_back(spec.column(column).angle ? kTurn : 0);
    if (spec.column(column).angle) limits_[column] = kLargestAngle;
  }
}

inline double Whitening::offset(std::span<const float> state, std::size_t axis) const {
  const double offset = state[columns_[axis]] - centre_[axis];
  return turns_[axis] > 0 ? wrap_angle(offset) : offset;
}

bool Whitening::is_typical(std::span<const float> state) const {
  for (std::size_t axis = 0; axis < columns_.size(); ++axis) {
    const double value = offset(state, axis);
    if (!(value >= low_fences_[axis] && value <= high_fences_[axis])) return false;
  }
  return true;
}

Eigen::MatrixXd Whitening::typical_offsets(ConstRows states) const {
  Eigen::MatrixXd offsets(states.rows(), std::ssize(columns_));
  Eigen::Index kept = 0;
  for (Eigen::Index row = 0; row < states.rows(); ++row) {
    if (!is_typical(row_span(states, row))) continue;
    for (Eigen::Index axis = 0; axis < offsets.cols(); ++axis)
      offsets(kept, axis) = offset(row_span(states, row), axis);
    ++kept;
  }
  return offsets.topRows(kept);
}

Matrix Whitening::fit(ConstRows states, Rng rng) {
  const auto size = std::ssize(columns_);
  periods_.assign(size, 0);
  centre_.assign(size, 0);
  low_fences_.assign(size, -kInfinity);
  high_fences_.assign(size, kInfinity);
  for (Eigen::Index axis = 0; axis < size; ++axis) {
    const auto column = states.col(columns_[axis]);
    std::vector<double> values(column.begin(), column.end());
    if (turns_[axis] > 0) {
      std::complex<double> direction;
      for (const double angle : values) direction += std::polar(1.0, angle);
      const double length = std::abs(direction) / static_cast<double>(values.size());
      if (-2 * std::log(length) > kNarrowAngle * kNarrowAngle) {
        periods_[axis] = kTurn;
        continue;
      }
      const double heading = std::arg(direction);
      for (double& angle : values) angle = heading + wrap_angle(angle - heading);
    }
    // A logged value, so that a constant column's offsets are exactly 0.
    centre_[axis] = static_cast<float>(quantile(values, 0.5));
    const double low = quantile(values, kFenceTail) - centre_[axis];
    const double high = quantile(values, 1 - kFenceTail) - centre_[axis];
    if (high == low) continue;
    low_fences_[axis] = low - kFenceSpans * (high - low);
    high_fences_[axis] = high + kFenceSpans * (high - low);
  }

  Eigen::MatrixXd offsets = typical_offsets(states);
  if (offsets.rows() == 0) {  // With hundreds of columns, every row can stray in one.
    low_fences_.assign(size, -kInfinity);
    high_fences_.assign(size, kInfinity);
    offsets = typical_offsets(states);
  }
  const Eigen::MatrixXd centred = offsets.rowwise() - offsets.colwise().mean();
  Eigen::MatrixXd covariance = centred.transpose() * centred / static_cast<double>(offsets.rows());
  for (Eigen::Index axis = 0; axis < size; ++axis) {
    double width = 0;
    if (periods_[axis] > 0) {
      width = std::min(resolution(offsets.col(axis)), kNarrowAngle);
      covariance.row(axis).setZero();
      covariance.col(axis).setZero();
      covariance(axis, axis) = 1;
    } else {
      width = dither_width(offsets.col(axis), centre_[axis], std::sqrt(covariance(axis, axis)));
      covariance(axis, axis) += width * width / 12;
    }
    for (double& value : offsets.col(axis)) {
      value += width * rng.uniform(-0.5, 0.5);
      if (periods_[axis] > 0) value = wrap_angle(value);
    }
  }
  matrix_ = covariance.llt().matrixU().solve(Eigen::MatrixXd::Identity(size, size));
  rounded_ = matrix_.cast<float>();
  return (offsets * matrix_).cast<float>();
}

bool Whitening::is_usable(std::span<const float> state) const {
  for (std::size_t column = 0; column < limits_.size(); ++column) {
    if (!(std::abs(state[column]) <= limits_[column])) return false;
  }
  return true;
}

Matrix Whitening::place(ConstRows states, std::span<std::uint8_t> unusable) const {
  Matrix offsets = Matrix::Zero(states.rows(), std::ssize(columns_));
  for (Eigen::Index row = 0; row < states.rows(); ++row) {
    const std::span<const float> state = row_span(states, row);
    unusable[row] = is_usable(state) ? 0 : 1;
    for (Eigen::Index axis = 0; unusable[row] == 0 && axis < offsets.cols(); ++axis) {
      offsets(row, axis) =
          static_cast<float>(std::clamp(offset(state, axis), -kFarthestOffset, kFarthestOffset));
    }
  }
  constexpr auto kMost = static_cast<float>(kFarthest);
  return times_upper(offsets, rounded_).cwiseMax(-kMost).cwiseMin(kMost);
}

bool Whitening::place(std::span<const float> state, std::span<double> point) const {
  if (!is_usable(state)) return false;
  const auto size = std::ssize(columns_);
  for (Eigen::Index axis = 0; axis < size; ++axis) point[axis] = offset(state, axis);
  // Last axis first: each needs only the offsets up to its own.
  for (Eigen::Index axis = size - 1; axis >= 0; --axis) {
    const double sum =
        Eigen::VectorXd::Map(point.data(), axis + 1).dot(matrix_.col(axis).head(axis + 1));
    point[axis] = std::clamp(sum, -kFarthest, kFarthest);
  }
  return true;
}

Matrix Whitening::place_typical(ConstRows states) const {
  const Eigen::MatrixXd points = typical_offsets(states) * matrix_;
  return points.cwiseMax(-kFarthest).cwiseMin(kFarthest).cast<float>();
}

Archive Whitening::weights() const {
  const Eigen::MatrixXd by_rows = matrix_.transpose();
  return {
      {{"region_limits", Tensor::of(limits_)},
       {"region_columns", Tensor::of(std::vector<std::int64_t>(columns_.begin(), columns_.end()))},
       {"region_centre", Tensor::of(centre_)},
       {"region_turns", Tensor::of(turns_)},
       {"region_matrix", Tensor::of(std::span<const double>(by_rows.data(), by_rows.size()),
                                    {matrix_.rows(), matrix_.cols()})}}};
}

std::pair<graph::Value, graph::Value> Whitening::describe(graph::Value state) {
  using graph::Value;
  graph::Graph& graph = state.graph();
  const Value usable = abs(state) <= graph.weight("region_limits");
  const Value seen = where(usable, state, 0.0).columns(graph.indices("region_columns"));
  const Value offsets =
      wrapped(seen - graph.weight("region_centre"), graph.numbers("region_turns"));
  const Value bounded = clamp(offsets, -kFarthestOffset, kFarthestOffset);
  const Value point = matmul(bounded, graph.weight("region_matrix"));
  return {all(usable), clamp(point, -kFarthest, kFarthest)};
}

void Whitening::checkpoint(Checkpoint& keep) {
  keep("periods", periods_);
  keep("centre", centre_);
  keep("low_fences", low_fences_);
  keep("high_fences", high_fences_);
  keep("matrix", matrix_);
  if (keep.restoring()) rounded_ = matrix_.cast<float>();
}

}  // namespace inlier
