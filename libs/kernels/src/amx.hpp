#pragma once

#include "inlier/kernels/view.hpp"

// Intel's matrix unit. It has eight registers, each a square of kLine lanes a side.
namespace inlier::kernels::amx {

/// The side of the block of sums that four registers hold.
inline constexpr int kBlock = 2 * kLine;

/// sums[M, N] = left[M, P] right[P, N], where each lane of a factor is a pair of bfloat16.
/// M and N are multiples of kBlock, and P of kLine.
using Product = void (*)(ConstView left, ConstView right, View sums);

/// Null where the processor or the system has no such unit. Tests put an emulation here.
Product& product();

/// A Product, from the instructions of `Unit`.
template <class Unit>
void multiply_on(ConstView left, ConstView right, View sums) {
  Unit unit;
  for (int row = 0; row < sums.rows; row += kBlock) {
    for (int col = 0; col < sums.cols; col += kBlock) {
      unit.template zero<0, 1, 2, 3>();
      for (int k = 0; k < right.rows; k += kLine) {
        unit.template load<4>(left.row(row) + k, left.stride);
        unit.template load<6>(right.row(k) + col, right.stride);
        unit.template multiply_add<0, 4, 6>();
        unit.template load<7>(right.row(k) + col + kLine, right.stride);
        unit.template multiply_add<1, 4, 7>();
        unit.template load<5>(left.row(row + kLine) + k, left.stride);
        unit.template multiply_add<2, 5, 6>();
        unit.template multiply_add<3, 5, 7>();
      }
      unit.template store<0>(sums.row(row) + col, sums.stride);
      unit.template store<1>(sums.row(row) + col + kLine, sums.stride);
      unit.template store<2>(sums.row(row + kLine) + col, sums.stride);
      unit.template store<3>(sums.row(row + kLine) + col + kLine, sums.stride);
    }
  }
}

}  // namespace inlier::kernels::amx
