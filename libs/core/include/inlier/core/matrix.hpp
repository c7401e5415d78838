#pragma once

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <span>

namespace inlier {

/// One row per lane or sample.
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXf;
using Rows = Eigen::Ref<Matrix>;
using ConstRows = Eigen::Ref<const Matrix>;

/// One row of a Matrix, Rows or ConstRows, as a span.
template <class RowMajor>
auto row_span(RowMajor& rows, Eigen::Index row) {
  return std::span(rows.data() + row * rows.outerStride(), rows.cols());
}

/// The same angle in [-pi, pi).
inline double wrap_angle(double radians) {
  constexpr double kTurn = 2 * std::numbers::pi;
  if (radians >= -kTurn / 2 && radians < kTurn / 2) return radians;
  return radians - kTurn * std::floor(radians / kTurn + 0.5);
}

}  // namespace inlier
