#pragma once

#include <map>
#include <span>

#include "inlier/core/environment.hpp"
#include "inlier/core/features.hpp"
#include "inlier/kernels/view.hpp"
#include "inlier/world_model/lag_blocks.hpp"

namespace inlier {

/// The change of the observations as a linear function of the encoded window.
class LinearModel final : public Dynamics {
 public:
  /// Predicts no change, until it is given weights.
  LinearModel(const Spec& spec, int window);
  /// One that sees only the sums of the encoded window over these blocks.
  LinearModel(const Spec& spec, LagBlocks blocks);

  [[nodiscard]] int window() const override { return blocks_.window(); }
  void predict(const History& history, int first_lane, Rows next) const override;
  [[nodiscard]] PullBack pull_back(int lanes) const override;

  [[nodiscard]] const Encoder& encoder() const { return encoder_; }
  [[nodiscard]] const LagBlocks& blocks() const { return blocks_; }

  // The three parts of predict(), for models that add to the change.
  /// [count, blocks().size()]
  [[nodiscard]] Matrix encode(const History& history, int first_lane, int count) const;
  /// [n, count]
  [[nodiscard]] Matrix change(kernels::ConstView encoded) const;
  void advance(const History& history, int first_lane, const Matrix& change, Rows next) const;
  /// Likewise for pull_back(). `d_encoded` holds the slopes of what a model adds to the change.
  void pull_back(const History& history, const Matrix& d_next, Matrix d_encoded,
                 Matrix& d_rows) const;

  void checkpoint(Checkpoint& keep);

  Matrix weights;  ///< [n, blocks().size()], giving the log's units
  Vector bias;

 private:
  std::vector<int> angles_;  // Among the observations.
  Encoder encoder_;
  LagBlocks blocks_;
};

/// The sums that a least-squares LinearModel needs, in float64. They add across sets of rows.
class LeastSquares {
 public:
  /// Smooth logged actions leave the response to fast ones unknown, and a policy exploits whatever
  /// the fit makes of it. This ridge on the actions' weights costs forecasts almost nothing.
  static constexpr double kActionRidge = 1e-3;
  static constexpr double kRidge = 1e-7;

  /// Each of `rows` has `window` rows of history, and a row after it.
  LeastSquares(const Dataset& data, std::span<const std::int64_t> rows, int window);

  LeastSquares& operator+=(const LeastSquares& other);
  LeastSquares& operator-=(const LeastSquares& other);

  /// Ridges are per row, on standardised inputs. `smoothing` is one on the difference between an
  /// action's weights at neighbouring lags, times the lag.
  [[nodiscard]] LinearModel solve(double action_ridge = kActionRidge, double smoothing = 0) const;

 private:
  LinearModel blank_;
  Eigen::MatrixXd gram_;  // The lower triangle. The last input is the constant 1.
  Eigen::MatrixXd moments_;
  // For each slow observation, sums of x [x' y] over its reports: y is its change a step since the
  // last report, and x the mean of the encoded rows in between, then 1.
  std::map<int, Eigen::MatrixXd> slow_;
};

}  // namespace inlier
