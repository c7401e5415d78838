#pragma once

#include <Eigen/Core>

namespace inlier {

/// Covers a row of `width` values with pieces that each fit a register, and calls `work(piece)` for
/// each; `piece(row)` is that piece of `row`, as an array. Pieces may overlap, so `work` must not
/// read what it writes. On rows of a few values, a plain loop spends its time starting and ending.
template <class Work>
void in_pieces(int width, const Work& work) {
  const auto from = [&]<int kSize>(int first) {
    work([first](auto* row) { return Eigen::Array<float, kSize, 1>::Map(row + first); });
  };
  if (width >= 4) {
    for (int first = 0; first < width; first += 4)
      from.template operator()<4>(std::min(first, width - 4));
  } else {
    for (int first = 0; first < width; ++first) from.template operator()<1>(first);
  }
}

}  // namespace inlier
