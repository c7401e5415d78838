#pragma once

#include <algorithm>
#include <vector>

namespace inlier {

/// Sums a window of rows over blocks of neighbouring ones. Rows and sums run from the oldest.
class LagBlocks {
 public:
  /// Each row, of `size` values, is a block of its own.
  LagBlocks(int window, int size);
  /// Blocks that grow with age. The oldest rows are left out where they would pass `most` values.
  static LagBlocks growing(int window, int size, int most);

  [[nodiscard]] int window() const { return window_; }
  [[nodiscard]] int count() const { return static_cast<int>(edges_.size()) - 1; }
  /// The values in all the sums.
  [[nodiscard]] int size() const { return count() * size_; }
  /// The rows in a block, which counts from the newest.
  [[nodiscard]] int length(int back) const { return edges_[back + 1] - edges_[back]; }
  /// The same blocks, as far as they hold any of the newest `rows` rows.
  [[nodiscard]] LagBlocks newest(int rows) const;
  /// The sum that the window's value `index` enters, or -1.
  [[nodiscard]] int sum_of(int index) const;

  void sum(const float* rows, float* sums) const;
  /// Adds to `d_rows` what a derivative by the sums implies.
  void pull_back(const float* d_sums, float* d_rows) const;

 private:
  [[nodiscard]] int single_rows() const { return std::min(singles_, count()); }

  int window_;
  int size_;
  int singles_;             // The newest blocks that are one row each.
  std::vector<int> edges_;  // In rows back from the newest.
};

}  // namespace inlier
