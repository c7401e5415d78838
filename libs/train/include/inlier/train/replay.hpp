#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// A batch of transitions, one a row. A critic's input, features then action, is `taken()`.
struct Transitions {
  Transitions(int count, int feature_count, int action_count)
      : features(feature_count),
        actions(action_count),
        rows(Matrix::Zero(count, 2 * feature_count + action_count + 3)) {}

  auto taken() { return rows.leftCols(features + actions); }
  auto now() { return rows.leftCols(features); }
  auto action() { return rows.middleCols(features, actions); }
  auto next() { return rows.middleCols(features + actions, features); }
  auto reward() { return rows.col(rows.cols() - 3); }
  /// Kept apart from the reward, so that its weight can change after it is stored.
  auto penalty() { return rows.col(rows.cols() - 2); }
  /// 0 where the episode terminated; 1 elsewhere, truncations included.
  auto continues() { return rows.col(rows.cols() - 1); }

  int features;
  int actions;
  Matrix rows;
};

/// The newest `capacity` transitions. Memory grows as they arrive.
class Replay {
 public:
  explicit Replay(std::int64_t capacity) : capacity_(capacity) {}

  /// Leaves out transitions that are not finite, and returns how many those were.
  int add(const Transitions& batch);
  /// Fills `batch` with uniform draws. The replay is not empty.
  void sample(Rng& rng, Transitions& batch) const;

  [[nodiscard]] std::int64_t size() const { return std::min(added_, capacity_); }
  void checkpoint(Checkpoint& keep);

 private:
  std::int64_t capacity_;
  std::int64_t added_ = 0;
  std::vector<float> values_;
};

}  // namespace inlier
