#pragma once

#include "inlier/kernels/simd.hpp"
#include "inlier/kernels/view.hpp"

// Every result is summed in one fixed order, so splitting a product by rows changes no bit.
namespace inlier::kernels {

/// What a product does besides multiplying, while its result is still in registers.
struct Fused {
  const float* bias = nullptr;  ///< [N], added to every row.
  bool accumulate = false;      ///< Add to what `c` holds, in place of a bias.
  bool relu = false;
  ConstView gate;  ///< [M, N]: the result is zero wherever this is not positive.
  Precision precision = Precision::float32;
};

/// c[M, N] = a[M, K] b[K, N]
void multiply(ConstView a, ConstView b, View c, const Fused& fused = {});

/// c[M, N] = a[K, M]' b[K, N]
void multiply_transposed(ConstView a, ConstView b, View c, const Fused& fused = {});

/// c[M, N] = a[M, K] b[N, K]' + bias[M]. `bias` may be null. The order of its sums depends on
/// whether both M and N reach kLine.
void dots(ConstView a, ConstView b, const float* bias, View c);

/// out[N] = the sum of the rows of b[K, N], plus what it holds if `accumulate`.
void sum_rows(ConstView b, float* out, bool accumulate = false);

/// out[N, M] = a[M, N]'
void transpose(ConstView a, View out);

}  // namespace inlier::kernels
