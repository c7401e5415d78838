#include "inlier/kernels/products.hpp"

#include <algorithm>

#include "amx.hpp"
#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "products.cpp"
#include <hwy/foreach_target.h>

#include "simd_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace inlier::kernels::HWY_NAMESPACE {
namespace {

// A tile is 6 rows of as many vectors as the registers hold.
constexpr int kTileRows = 6;
constexpr int kTileVectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
constexpr int kPanel = kTileVectors * kLanes;

// One panel of columns. Element (row, k) of the left factor is a[row * a_row + k * a_step].
struct Panel {
  const float* a;
  std::ptrdiff_t a_row;
  std::ptrdiff_t a_step;
  ConstView b;
  View c;
  Fused fused;

  // The same, for the panel of c that starts at `col`.
  [[nodiscard]] Panel from_column(int col) const {
    Panel part = *this;
    part.c = c.slice_cols(col, std::min(kPanel, c.cols - col));
    if (fused.bias != nullptr) part.fused.bias += col;
    if (fused.gate.data != nullptr) part.fused.gate.data += col;
    return part;
  }
};

// What a lane of a panel holds.
enum class Lanes : std::uint8_t {
  floats,
  pairs,  // In both factors, two bfloat16: steps k and k + 1 of the sum.
  sums,   // In b, the finished product, which only lacks what is fused.
};

template <Lanes kHeld>
HWY_INLINE Vec multiply_add(Vec left, Vec right, Vec sum) {
#if INLIER_BFLOAT16
  if constexpr (kHeld == Lanes::pairs) {
    const hn::Repartition<hwy::bfloat16_t, Floats> halves;
    Vec rest = splat(0);
    sum = hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(halves, left),
                                        hn::BitCast(halves, right), sum, rest);
    return hn::RearrangeToOddPlusEven(sum, rest);
  }
#endif
  return hn::MulAdd(left, right, sum);
}

template <int kRows, int kVectors, bool kRagged, Lanes kHeld>
HWY_INLINE void tile(const Panel& panel, int first_row) {
  const int last_lanes = panel.c.cols - (kVectors - 1) * kLanes;
  const auto lanes = [&](int v) { return kRagged && v == kVectors - 1 ? last_lanes : kLanes; };
  const Fused& fused = panel.fused;
  const View c = panel.c.slice_rows(first_row, kRows);

  Vec sums[kRows][kVectors];
  INLIER_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Vec bias = fused.bias ? load(fused.bias + v * kLanes, lanes(v)) : splat(0);
    INLIER_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
  }
  if (fused.accumulate) {
    INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
      INLIER_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = load(c.row(r) + v * kLanes, lanes(v));
      }
    }
  }

  const std::ptrdiff_t a_row = panel.a_row;
  const std::ptrdiff_t a_step = panel.a_step;
  const std::ptrdiff_t b_step = panel.b.stride;
  const float* a = panel.a + first_row * a_row;
  const float* b = panel.b.data;
  if constexpr (kHeld == Lanes::sums) {
    INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
      INLIER_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] +=
          load(panel.b.row(first_row + r) + v * kLanes, lanes(v));
    }
  }
  for (int k = kHeld == Lanes::sums ? 0 : panel.b.rows; k > 0; --k, a += a_step, b += b_step) {
    Vec right[kVectors];
    INLIER_UNROLL for (int v = 0; v < kVectors; ++v) right[v] = load(b + v * kLanes, lanes(v));
    INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vec left = splat(a[r * a_row]);
      INLIER_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = multiply_add<kHeld>(left, right[v], sums[r][v]);
      }
    }
  }

  if (fused.relu) {
    INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
      INLIER_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Max(splat(0), sums[r][v]);
    }
  } else if (fused.gate.data != nullptr) {
    INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
      INLIER_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vec gate = load(fused.gate.row(first_row + r) + v * kLanes, lanes(v));
        sums[r][v] = hn::IfThenElseZero(gate > splat(0), sums[r][v]);
      }
    }
  }
  INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
    INLIER_UNROLL for (int v = 0; v < kVectors; ++v) {
      store(sums[r][v], c.row(r) + v * kLanes, lanes(v));
    }
  }
}

template <int kVectors, bool kRagged, Lanes kHeld = Lanes::floats>
HWY_NOINLINE void tiles(const Panel& panel) {
  const int rows = panel.c.rows;
  int row = 0;
  // One vector's sums are too few to hide the latency.
  if constexpr (kVectors == 1) {
    for (; row + 8 <= rows; row += 8) tile<8, kVectors, kRagged, kHeld>(panel, row);
  }
  for (; row + kTileRows <= rows; row += kTileRows)
    tile<kTileRows, kVectors, kRagged, kHeld>(panel, row);
  for (; row + 4 <= rows; row += 4) tile<4, kVectors, kRagged, kHeld>(panel, row);
  for (; row + 2 <= rows; row += 2) tile<2, kVectors, kRagged, kHeld>(panel, row);
  if (row < rows) tile<1, kVectors, kRagged, kHeld>(panel, row);
}

template <int kVectors = kTileVectors>
void narrowest_tiles(const Panel& panel) {
  if constexpr (kVectors > 1) {
    if (panel.c.cols <= (kVectors - 1) * kLanes) return narrowest_tiles<kVectors - 1>(panel);
  }
  panel.c.cols == kVectors* kLanes ? tiles<kVectors, false>(panel) : tiles<kVectors, true>(panel);
}

void transpose_all(const ConstView& a, const View& out);

// At least `size` floats of the calling thread's own, which the next call takes back.
float* scratch(std::size_t size) {
  thread_local Buffer buffer;
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

#if INLIER_BFLOAT16 || INLIER_AMX
HWY_INLINE Vec rounded_pairs(Vec first, Vec second) {
  const hn::Repartition<hwy::bfloat16_t, Floats> halves;
  return hn::BitCast(kFloats, hn::OrderedDemote2To(halves, first, second));
}

// Pairs each even row with the one after it.
void pair_rows(const ConstView& from, float* to) {
  for (int k = 0; k < from.rows; k += 2) {
    for (int at = 0; at < from.cols; at += kLanes, to += kLanes) {
      const Vec even = load(from.row(k) + at, from.cols - at);
      const Vec odd = k + 1 < from.rows ? load(from.row(k + 1) + at, from.cols - at) : splat(0);
      store(rounded_pairs(hn::InterleaveWholeLower(kFloats, even, odd),
                          hn::InterleaveWholeUpper(kFloats, even, odd)),
            to);
    }
  }
}

// Pairs each even column with the one after it.
void pair_cols(const ConstView& from, float* to) {
  for (int row = 0; row < from.rows; ++row) {
    for (int at = 0; at < from.cols; at += 2 * kLanes, to += kLanes) {
      const float* values = from.row(row) + at;
      const int left = from.cols - at;
      store(rounded_pairs(load(values, left),
                          left > kLanes ? load(values + kLanes, left - kLanes) : splat(0)),
            to);
    }
  }
}

#endif

#if INLIER_BFLOAT16
// c is a whole number of panels wide.
void paired_product(const float* a, std::ptrdiff_t a_row, std::ptrdiff_t a_step, const ConstView& b,
                    const View& c, const Fused& fused) {
  const int pairs = (b.rows + 1) / 2;
  float* const right = scratch(static_cast<std::size_t>(padded(pairs)) * (kPanel + padded(c.rows)));
  float* const left = right + pairs * kPanel;
  Panel whole{left, padded(pairs), 1, {right, pairs, kPanel, kPanel}, c, fused};
  if (a_step == 1) {
    pair_cols({a, c.rows, b.rows, a_row}, left);
  } else {
    pair_rows({a, b.rows, c.rows, a_step}, left);
    whole.a_row = 1;
    whole.a_step = padded(c.rows);
  }
  for (int col = 0; col < c.cols; col += kPanel) {
    pair_rows(b.slice_cols(col, kPanel), right);
    tiles<kTileVectors, false, Lanes::pairs>(whole.from_column(col));
  }
}
#elif INLIER_AMX
// The same on the matrix unit. It takes whole blocks, so zeros fill up the pairs, and the sums of
// the rows that fill up c are ignored.
void paired_product(const float* a, std::ptrdiff_t a_row, std::ptrdiff_t a_step, const ConstView& b,
                    const View& c, const Fused& fused) {
  const int pairs = (b.rows + 1) / 2;
  const int depth = padded(pairs);
  const int rows = (c.rows + amx::kBlock - 1) / amx::kBlock * amx::kBlock;
  float* const memory = scratch(std::size_t{2} * rows * depth + (depth + rows) * kPanel);
  const View left{memory, rows, depth, depth};
  const View right{left.row(rows), depth, kPanel, kPanel};
  const View sums{right.row(depth), rows, kPanel, kPanel};
  if (a_step == 1) {
    pair_cols({a, c.rows, b.rows, a_row}, left.data);
  } else {
    const View turned{sums.row(rows), depth, padded(c.rows), padded(c.rows)};
    pair_rows({a, b.rows, c.rows, a_step}, turned.data);
    std::fill(turned.row(pairs), turned.row(depth), 0);
    transpose_all(turned, left);
  }
  std::fill(right.row(pairs), right.row(depth), 0);
  for (int col = 0; col < c.cols; col += kPanel) {
    pair_rows(b.slice_cols(col, kPanel), right.data);
    amx::product()(left, right, sums);
    tiles<kTileVectors, false, Lanes::sums>(Panel{a, 0, 0, sums, c, fused}.from_column(col));
  }
}
#endif

void product(const float* a, std::ptrdiff_t a_row, std::ptrdiff_t a_step, const ConstView& b,
             const View& c, const Fused& fused) {
#if INLIER_BFLOAT16 || INLIER_AMX
  if (fused.precision == Precision::bfloat16 && c.cols % kPanel == 0 &&
      (INLIER_BFLOAT16 || amx::product() != nullptr)) {
    return paired_product(a, a_row, a_step, b, c, fused);
  }
#endif
  // Every tile rereads its panel of b. So a large b is taken in slabs, each copied to where it fits
  // the nearest cache; in place, its rows would fall into few of that cache's sets.
  constexpr int kSlab = 8192 / kPanel;
  alignas(64) float packed[kSlab * kPanel];
  const bool pack = b.rows * b.stride > 8192 && b.stride > kPanel && c.rows >= 8 * kTileRows;
  for (int col = 0; col < c.cols; col += kPanel) {
    const int width = std::min(kPanel, c.cols - col);
    const Panel panel =
        Panel{a, a_row, a_step, b.slice_cols(col, width), c, fused}.from_column(col);
    if (!pack || width < kPanel) {
      narrowest_tiles(panel);
      continue;
    }
    for (int first = 0; first < b.rows; first += kSlab) {
      const int depth = std::min(kSlab, b.rows - first);
      for (int k = 0; k < depth; ++k) {
        INLIER_UNROLL for (int at = 0; at < kPanel; at += kLanes) {
          store(load(panel.b.row(first + k) + at), packed + k * kPanel + at);
        }
      }
      Panel slab = panel;
      slab.a += first * a_step;
      slab.b = {packed, depth, kPanel, kPanel};
      slab.fused.accumulate |= first > 0;
      if (first + depth < b.rows)
        slab.fused = {.bias = slab.fused.bias, .accumulate = slab.fused.accumulate};
      narrowest_tiles(slab);
    }
  }
}

// kRows rows of `a` against kCols rows of `b`. Several at once share loads and hide latency.
template <int kRows, int kCols>
HWY_INLINE void some_dots(const ConstView& a, const ConstView& b, const float* bias, const View& c,
                          int row, int col) {
  Vec sums[kRows][kCols];
  INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
    INLIER_UNROLL for (int i = 0; i < kCols; ++i) sums[r][i] = splat(0);
  }
  const auto add = [&](int k, int lanes) HWY_ATTR {
    INLIER_UNROLL for (int i = 0; i < kCols; ++i) {
      const Vec right = load(b.row(col + i) + k, lanes);
      INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
        sums[r][i] = hn::MulAdd(load(a.row(row + r) + k, lanes), right, sums[r][i]);
      }
    }
  };
  int k = 0;
  for (; k + kLanes <= b.cols; k += kLanes) add(k, kLanes);
  if (k < b.cols) add(k, b.cols - k);
  INLIER_UNROLL for (int r = 0; r < kRows; ++r) {
    const float offset = bias != nullptr ? bias[row + r] : 0;
    INLIER_UNROLL for (int i = 0; i < kCols; ++i) {
      c.row(row + r)[col + i] = hn::ReduceSum(kFloats, sums[r][i]) + offset;
    }
  }
}

template <int kRows>
HWY_FLATTEN void rows_of_dots(const ConstView a, const ConstView b, const float* bias, const View c,
                              int row) {
  int col = 0;
  for (; col + 4 <= b.rows; col += 4) some_dots<kRows, 4>(a, b, bias, c, row, col);
  for (; col < b.rows; ++col) some_dots<kRows, 1>(a, b, bias, c, row, col);
}

void all_dots(const ConstView& a, const ConstView& b, const float* bias, const View& c) {
  // With many rows on both sides, tiles repay the transposition.
  if (a.rows >= kLine && b.rows >= kLine) {
    const View transposed{scratch(static_cast<std::size_t>(b.cols) * padded(b.rows)), b.cols,
                          b.rows, padded(b.rows)};
    transpose_all(b, transposed);
    for (int row = 0; bias != nullptr && row < a.rows; ++row)
      std::fill_n(c.row(row), b.rows, bias[row]);
    return product(a.data, a.stride, 1, transposed, {c.data, a.rows, b.rows, c.stride},
                   {.accumulate = bias != nullptr});
  }
  int row = 0;
  for (; row + 2 <= a.rows; row += 2) rows_of_dots<2>(a, b, bias, c, row);
  if (row < a.rows) rows_of_dots<1>(a, b, bias, c, row);
}

// Zipping row i with row i + n / 2, log2(n) times over, transposes n rows of n lanes.
HWY_INLINE void transpose_square(const float* from, std::ptrdiff_t from_stride, float* to,
                                 std::ptrdiff_t to_stride) {
  Vec rows[kLanes];
  INLIER_UNROLL for (int i = 0; i < kLanes; ++i) rows[i] = load(from + i * from_stride);
#if HWY_TARGET != HWY_SCALAR
  INLIER_UNROLL for (int round = 1; round < kLanes; round *= 2) {
    Vec zipped[kLanes];
    INLIER_UNROLL for (int i = 0; i < kLanes / 2; ++i) {
      zipped[2 * i] = hn::InterleaveWholeLower(kFloats, rows[i], rows[i + kLanes / 2]);
      zipped[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, rows[i], rows[i + kLanes / 2]);
    }
    INLIER_UNROLL for (int i = 0; i < kLanes; ++i) rows[i] = zipped[i];
  }
#endif
  INLIER_UNROLL for (int i = 0; i < kLanes; ++i) store(rows[i], to + i * to_stride);
}

void transpose_all(const ConstView& a, const View& out) {
  const int whole_rows = a.rows / kLanes * kLanes;
  const int whole_cols = a.cols / kLanes * kLanes;
  for (int row = 0; row < whole_rows; row += kLanes) {
    for (int col = 0; col < whole_cols; col += kLanes) {
      transpose_square(a.row(row) + col, a.stride, out.row(col) + row, out.stride);
    }
  }
  for (int row = 0; row < a.rows; ++row) {
    for (int col = row < whole_rows ? whole_cols : 0; col < a.cols; ++col) {
      out.row(col)[row] = a.row(row)[col];
    }
  }
}

}  // namespace
}  // namespace inlier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier::kernels {

HWY_EXPORT(product);
HWY_EXPORT(all_dots);
HWY_EXPORT(transpose_all);

void multiply(ConstView a, ConstView b, View c, const Fused& fused) {
  HWY_DYNAMIC_DISPATCH(product)(a.data, a.stride, 1, b, c, fused);
}

void multiply_transposed(ConstView a, ConstView b, View c, const Fused& fused) {
  HWY_DYNAMIC_DISPATCH(product)(a.data, 1, a.stride, b, c, fused);
}

void sum_rows(ConstView b, float* out, bool accumulate) {
  constexpr float kOne = 1;
  HWY_DYNAMIC_DISPATCH(product)(&kOne, 0, 0, b, {out, 1, b.cols, 0}, {.accumulate = accumulate});
}

void dots(ConstView a, ConstView b, const float* bias, View c) {
  HWY_DYNAMIC_DISPATCH(all_dots)(a, b, bias, c);
}

void transpose(ConstView a, View out) { HWY_DYNAMIC_DISPATCH(transpose_all)(a, out); }

}  // namespace inlier::kernels
#endif
