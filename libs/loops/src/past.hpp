#pragma once

#include <vector>

#include "inlier/core/dataset.hpp"

namespace inlier {

/// What was known when a row's action was chosen, as regressors: a constant, the row's state, and
/// each column's means over older blocks of rows that grow with age. Disturbances have such blocks
/// ahead too.
struct Past {
  /// Rows `first` to `last - 1` before the row.
  struct Block {
    int column;
    int first;
    int last;
  };

  /// `rows` stays empty where the logs are too short or too wide for a regression.
  explicit Past(const Dataset& data);

  int reach = 0;  ///< Each of `rows` has this many before it and after it.
  std::vector<std::int64_t> rows;
  std::vector<Block> blocks;
  Eigen::MatrixXd terms;  ///< [rows, blocks + 1], with the constant last.
};

}  // namespace inlier
