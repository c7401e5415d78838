#include "inlier/world_model/lag_blocks.hpp"

#include <numeric>

#include "inlier/core/short_rows.hpp"

namespace inlier {
namespace {

constexpr int kAgeOverLength = 3;

void add_to(float* to, const float* values, int count) {
#pragma omp simd
  for (int i = 0; i < count; ++i) to[i] += values[i];
}

}  // namespace

LagBlocks::LagBlocks(int window, int size)
    : window_(window), size_(size), singles_(window), edges_(window + 1) {
  std::iota(edges_.begin(), edges_.end(), 0);
}

LagBlocks LagBlocks::growing(int window, int size, int most) {
  LagBlocks blocks(1, size);
  blocks.window_ = window;
  blocks.singles_ = 2 * kAgeOverLength;
  std::vector<int>& edges = blocks.edges_;
  while (edges.back() < window && std::ssize(edges) * size <= most)
    edges.push_back(std::min(window, edges.back() + std::max(1, edges.back() / kAgeOverLength)));
  return blocks;
}

LagBlocks LagBlocks::newest(int rows) const {
  LagBlocks fewer = *this;
  while (fewer.count() > 0 && fewer.edges_[fewer.count() - 1] >= rows) fewer.edges_.pop_back();
  return fewer;
}

int LagBlocks::sum_of(int index) const {
  const auto after = std::ranges::upper_bound(edges_, window_ - 1 - index / size_);
  if (after == edges_.end()) return -1;
  return static_cast<int>(edges_.end() - after - 1) * size_ + index % size_;
}

void LagBlocks::sum(const float* rows, float* sums) const {
  rows += (window_ - edges_.back()) * size_;
  for (int block = count() - 1; block >= single_rows(); --block, sums += size_) {
    in_pieces(size_, [&, count = length(block)](auto piece) {
      auto sum = piece(rows).eval();
      for (int row = 1; row < count; ++row) sum += piece(rows + row * size_);
      piece(sums) = sum;
    });
    rows += length(block) * size_;
  }
  std::copy_n(rows, single_rows() * size_, sums);
}

void LagBlocks::pull_back(const float* d_sums, float* d_rows) const {
  d_rows += (window_ - edges_.back()) * size_;
  for (int block = count() - 1; block >= single_rows(); --block, d_sums += size_) {
    for (int row = 0; row < length(block); ++row, d_rows += size_) add_to(d_rows, d_sums, size_);
  }
  add_to(d_rows, d_sums, single_rows() * size_);
}

}  // namespace inlier
