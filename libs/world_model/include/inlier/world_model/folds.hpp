#pragma once

#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/world_model/linear_model.hpp"

namespace inlier {

/// One way to hold out some of the logs.
struct Fold {
  Anchors training;                    ///< Rows to fit on.
  std::vector<std::int64_t> held_out;  ///< Rows to forecast from, `horizon` steps ahead.
  int horizon = 1;
  LeastSquares sums;   ///< Of `training`.
  LinearModel linear;  ///< Their solution.
};

/// However few the members, each holds out no more than one fold of this many.
inline constexpr int kLeastFolds = 5;

bool contains(const Part& part, std::int64_t row);

/// Whether an observation was sampled at that row, and not just repeated.
inline bool is_fresh(const Dataset& data, std::int64_t row, int observation) {
  return data.stale.size() == 0 || data.stale(row, observation) == 0;
}

/// The longest forecast, of at most `wanted` steps, that a fair share of `part` has room for.
int feasible_horizon(const Part& part, int window, int wanted);

/// Cuts `part` into long runs of rows, at episode ends where those are near, and deals them into
/// `count` folds. Held-out rows have at least `history` rows behind them, so that windows up to
/// that length are compared on the same forecasts. Throws InputError if the rows are too few.
std::vector<Fold> make_folds(const Dataset& data, const Part& part, int count, int window,
                             int history, int threads = 1);

/// The runs of rows that each of those folds holds out.
std::vector<Part> held_out_parts(const Part& part, int count, int history);

/// The windows of 1, 2, 4... 64 rows that the logs have enough history and enough rows for.
std::vector<int> candidate_windows(const Dataset& data, const Part& part);

/// The shortest candidate whose linear model forecasts held-out rows about as well as the best.
int choose_window(const Dataset& data, const Part& part, int threads);

}  // namespace inlier
