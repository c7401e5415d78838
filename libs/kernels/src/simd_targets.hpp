#pragma once

// Included before Highway. Leaves out the targets that would add nothing to these kernels, and
// those whose vectors cannot be array elements.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV)

// Register tiles are arrays, which stay in registers only if every loop over them unrolls.
#define INLIER_UNROLL _Pragma("GCC unroll 16")

// AMD's Zen 4 and later multiply a pair of bfloat16 in the time of one float32.
#define INLIER_BFLOAT16 (HWY_TARGET == HWY_AVX3_ZEN4)
// Intel's vectors gain nothing by that, but its later processors have a matrix unit that does.
#define INLIER_AMX (HWY_TARGET == HWY_AVX3)
