#pragma once

#include <span>
#include <vector>

#include "inlier/core/dataset.hpp"

// A PID law is linear, so it holds between its signals' changes in one step, and still holds once
// any one filter is applied to all of them. Each LoopView is such a filter. A long one averages
// away what the logging added; a differenced one also removes a set-point that was not logged.
namespace inlier {

inline constexpr int kLeastBlocks = 30;  ///< Of usable rows, in a view.

using Kernel = std::vector<double>;  ///< Weights of a row and the older ones, newest first.

/// The size that the smaller two fifths of `values` stay under.
double typical_size(const Eigen::VectorXd& values);

/// How many rows in a row, ending at each, have had the action clear of its logged extremes.
std::vector<int> free_runs(const Dataset& data, int column);

/// The logs through one filter, at rows where the action was free and moved.
class LoopView {
 public:
  LoopView(const Dataset& data, const Spec& spec, int action, std::span<const int> runs, int block,
           bool differenced);

  [[nodiscard]] bool is_usable() const { return usable_; }
  [[nodiscard]] int block() const { return block_; }
  [[nodiscard]] bool is_differenced() const { return differenced_; }
  [[nodiscard]] const Eigen::VectorXd& moves() const { return moves_; }

  [[nodiscard]] Eigen::VectorXd change(int column) const { return changes_.col(column); }
  /// Of the column less its mean.
  [[nodiscard]] Eigen::VectorXd integral(int column) const { return integrals_.col(column); }
  [[nodiscard]] Eigen::VectorXd integral_of_one() const;
  [[nodiscard]] Eigen::VectorXd change_of_slope(int column, double filter) const;

 private:
  // [rows, count], for the columns from `column` on.
  [[nodiscard]] Eigen::MatrixXd through(const Kernel& first, int column, int count) const;

  const Dataset& data_;
  const Spec& spec_;  // With the means of all rows.
  int block_;
  bool differenced_;
  bool usable_ = false;
  Kernel kernel_;
  std::vector<std::int64_t> rows_;
  Eigen::MatrixXd changes_;
  Eigen::MatrixXd integrals_;
  Eigen::VectorXd moves_;
};

}  // namespace inlier
