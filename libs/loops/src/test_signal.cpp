#include "test_signal.hpp"

#include <algorithm>

namespace inlier {

using Eigen::MatrixXd;
using Eigen::VectorXd;

VectorXd two_levels(std::int64_t rows, int hold, Rng& rng) {
  VectorXd signal(rows);
  double level = rng.uniform() < 0.5 ? 1 : -1;
  for (std::int64_t row = 0; row < rows; level = -level) {
    const std::int64_t length = std::min(1 + rng.index(2 * hold - 1), rows - row);
    signal.segment(row, length).setConstant(level);
    row += length;
  }
  return signal;
}

MatrixXd uncorrelated_signals(std::int64_t rows, std::span<const int> holds, Rng rng) {
  constexpr int kDraws = 64;
  MatrixXd signals(rows, holds.size());
  for (Eigen::Index j = 0; j < signals.cols(); ++j) {
    double least = HUGE_VAL;
    for (int draw = 0; draw < kDraws && least > 0; ++draw) {
      const VectorXd signal = two_levels(rows, holds[j], rng);
      double most = 0;
      for (Eigen::Index other = 0; other < j; ++other) {
        for (int halves = 0; halves <= 4; ++halves) {
          const std::int64_t overlap = std::max<std::int64_t>(rows - halves * holds[j] / 2, 0);
          most =
              std::max({most, std::abs(signal.head(overlap).dot(signals.col(other).tail(overlap))),
                        std::abs(signal.tail(overlap).dot(signals.col(other).head(overlap)))});
        }
      }
      if (most >= least) continue;
      least = most;
      signals.col(j) = signal;
    }
  }
  return signals;
}

MatrixXd response_to(const VectorXd& signal, const MatrixXd& step_response) {
  const Eigen::Index steps = step_response.rows();
  MatrixXd impulse = step_response;
  impulse.bottomRows(steps - 1) -= step_response.topRows(steps - 1);
  MatrixXd result = MatrixXd::Zero(signal.size(), impulse.cols());
  for (Eigen::Index row = 0; row < signal.size(); ++row) {
    const double move = signal[row] - (row > 0 ? signal[row - 1] : 0);
    const Eigen::Index count = std::min(steps, signal.size() - row);
    if (move != 0) result.middleRows(row, count) += move * impulse.topRows(count);
  }
  for (Eigen::Index row = 1; row < signal.size(); ++row) result.row(row) += result.row(row - 1);
  return result;
}

}  // namespace inlier
