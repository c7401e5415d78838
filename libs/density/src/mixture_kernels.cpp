#include "mixture_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

// Targets that add nothing for float64 arithmetic would only lengthen the build.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mixture_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inlier::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Table = MixtureTable;
using Tag = hn::CappedTag<double, Table::kBlock>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kBlock = Table::kBlock;

constexpr double kLogTwoPi = 1.8378770664093453;
constexpr double kNever = -1e300;        // The log weight of an unused place.
constexpr double kLeastWeight = 1e-200;  // Keeps a forgotten unit's logarithm finite.
constexpr double kLeastLogShare = -200;  // Below it a share is 0, well clear of slow subnormals.
constexpr double kLeastOnlineShare = 1e-4;
constexpr double kLeastBatchShare = 1e-20;

HWY_INLINE int lanes() { return static_cast<int>(hn::Lanes(kTag)); }
HWY_INLINE Vec all(double value) { return hn::Set(kTag, value); }
HWY_INLINE Vec get(const double* at, int field = 0) { return hn::Load(kTag, at + field * kBlock); }
HWY_INLINE void put(Vec value, double* at, int field = 0) {
  hn::Store(value, kTag, at + field * kBlock);
}

double* scratch(std::size_t values) {
  thread_local std::vector<Mixture::Octet> memory;
  if (memory.size() * kBlock < values) memory.resize(values / kBlock + 1);
  return memory.front().unit;
}

HWY_INLINE Vec wrapped(Vec value, double period) {
  if (period == 0) return value;
  return hn::NegMulAdd(hn::Round(hn::Mul(value, all(1 / period))), all(period), value);
}

HWY_INLINE Vec offset(const Table& table, const double* units, int column, float value) {
  return wrapped(hn::Sub(all(value), get(units, Table::kMean + column)), table.periods[column]);
}

// `value` less what row `row` of L makes of the residuals in [begin, end).
HWY_INLINE Vec unexplained(Vec value, const double* factor, int row, const double* residuals,
                           int begin, int end) {
  const double* slopes = factor + Table::triangle(row) * kBlock;
  HWY_UNROLL(5)
  for (int k = begin; k < end; ++k) value = hn::NegMulAdd(get(slopes, k), get(residuals, k), value);
  return value;
}

// Writes the residuals of the first columns, and returns their squared Mahalanobis distance.
HWY_INLINE Vec distance(const Table& table, const double* units, const float* point, int columns,
                        double* residuals) {
  const double* factor = units + table.factor() * kBlock;
  Vec sum = all(0);
  HWY_UNROLL(5)
  for (int j = 0; j < columns; ++j) {
    const Vec residual = unexplained(offset(table, units, j, point[j]), factor, j, residuals, 0, j);
    put(residual, residuals, j);
    sum = hn::MulAdd(hn::Mul(residual, residual), get(units, table.precision() + j), sum);
  }
  return sum;
}

// A sum of exponentials, as exp(peak) * sum.
struct Total {
  double peak;
  double sum;
  [[nodiscard]] double log() const { return sum == 1 ? peak : peak + std::log(sum); }
};

// Turns logarithms into their exponentials, relative to the largest.
HWY_INLINE Total exponentiate(double* values, int size) {
  Vec largest = all(kNever);
  for (int u = 0; u < size; u += lanes()) largest = hn::Max(largest, get(values + u));
  largest = hn::MaxOfLanes(kTag, largest);
  Vec sum = all(0);
  for (int u = 0; u < size; u += lanes()) {
    const Vec below = hn::Max(hn::Sub(get(values + u), largest), all(kLeastLogShare));
    const Vec value = hn::IfThenElseZero(hn::Gt(below, all(kLeastLogShare)), hn::Exp(kTag, below));
    put(value, values + u);
    sum = hn::Add(sum, value);
  }
  return {hn::GetLane(largest), hn::ReduceSum(kTag, sum)};
}

// The E step. shares: [padded size], still to be divided by the sum. work: [d * kBlock].
HWY_INLINE Total expect(const Table& table, const float* point, double* shares, double* work,
                        double enough = HUGE_VAL) {
  for (int u = 0; u < table.size; u += lanes()) {
    const double* units = table.unit(u);
    const Vec squared = distance(table, units, point, table.dimensions, work);
    const Vec logs = hn::MulAdd(squared, all(-0.5), get(units, Table::kLogPeak));
    if (enough < HUGE_VAL && !hn::AllFalse(kTag, hn::Gt(logs, all(enough)))) return {enough, 1};
    put(logs, shares + u);
  }
  return exponentiate(shares, table.size);
}

// work: [d * kBlock].
HWY_INLINE void factorise_units(const Table& table, double* units, double* work) {
  const double* covariance = units + table.covariance() * kBlock;
  double* factor = units + table.factor() * kBlock;
  const Vec weight = get(units, Table::kWeight);
  const auto used = hn::Gt(weight, all(0));
  Vec log_peak = hn::Log(kTag, hn::Max(weight, all(kLeastWeight)));
  Vec product = all(1);
  HWY_UNROLL(5)
  for (int j = 0; j < table.dimensions; ++j) {
    const int row = Table::triangle(j);
    Vec pivot = get(covariance, row + j);
    HWY_UNROLL(5)
    for (int k = 0; k < j; ++k) {
      const Vec scaled = unexplained(get(covariance, row + k), factor, k, work, 0, k);
      const Vec slope = hn::Mul(scaled, get(units, table.precision() + k));
      put(scaled, work, k);
      put(slope, factor, row + k);
      pivot = hn::NegMulAdd(slope, scaled, pivot);
    }
    // Exact arithmetic never takes a pivot below the floor; rounding can.
    const Vec floor = all(table.floors[j]);
    pivot = hn::Max(hn::Add(pivot, floor), floor);
    put(pivot, factor, row + j);
    put(hn::Div(all(1), pivot), units, table.precision() + j);

    // A logarithm of every third product costs less than one of each pivot, and stays in range.
    product = hn::Mul(product, pivot);
    if (j % 3 == 2 || j >= table.dimensions - 2) {
      log_peak = hn::MulAdd(hn::Log(kTag, product), all(-0.5), log_peak);
      product = all(1);
    }
    if (j >= table.dimensions - 2) {
      put(hn::IfThenElse(used, hn::Sub(log_peak, all(kLogTwoPi / 2 * (j + 1))), all(kNever)), units,
          j == table.dimensions - 1 ? Table::kLogPeak : Table::kLogGivenPeak);
    }
  }
  if (table.dimensions == 1) {
    put(hn::IfThenElse(used, hn::Log(kTag, weight), all(kNever)), units, Table::kLogGivenPeak);
  }
}

void factorise(const Table& table, int first) {
  double* work = scratch(table.dimensions * kBlock);
  for (int u = first / kBlock * kBlock; u < table.size; u += lanes()) {
    factorise_units(table, table.unit(u), work);
  }
}

HWY_INLINE double weigh(const Table& table, const float* point, double enough, double* shares) {
  double* relative = scratch(table.padded_size() + table.dimensions * kBlock);
  const Total total = expect(table, point, relative, relative + table.padded_size(), enough);
  for (int u = 0; shares != nullptr && u < table.size; ++u) shares[u] = relative[u] / total.sum;
  return total.log();
}

// Eqs. 22 to 26 of Agostini and Celaya, with the work on the head done once.
HWY_INLINE void condition(const Table& table, std::span<const float> head, const float* tails,
                          std::span<Conditional> out) {
  const int begin = static_cast<int>(head.size());
  const int last = table.dimensions - 1;
  const int padded = table.padded_size();
  double* residuals = scratch(2 * table.dimensions * kBlock + 2 * padded * out.size());
  double* from_head = residuals + table.dimensions * kBlock;
  double* results = from_head + table.dimensions * kBlock;  // Gates, then means, for each tail.
  for (int u = 0; u < table.size; u += lanes()) {
    const double* units = table.unit(u);
    const double* factor = units + table.factor() * kBlock;
    const Vec head_distance = distance(table, units, head.data(), begin, residuals);
    HWY_UNROLL(5)
    for (int j = begin; j <= last; ++j) {
      put(unexplained(all(0), factor, j, residuals, 0, begin), from_head, j);
    }
    const float* tail = tails;
    for (std::size_t i = 0; i < out.size(); ++i) {
      Vec squared = head_distance;
      HWY_UNROLL(5)
      for (int j = begin; j < last; ++j) {
        const Vec start = hn::Add(offset(table, units, j, *tail++), get(from_head, j));
        const Vec residual = unexplained(start, factor, j, residuals, begin, j);
        put(residual, residuals, j);
        squared =
            hn::MulAdd(hn::Mul(residual, residual), get(units, table.precision() + j), squared);
      }
      double* gates = results + 2 * padded * i + u;
      put(hn::MulAdd(squared, all(-0.5), get(units, Table::kLogGivenPeak)), gates);
      put(hn::Sub(get(units, Table::kMean + last),
                  unexplained(get(from_head, last), factor, last, residuals, begin, last)),
          gates + padded);
    }
  }
  for (std::size_t i = 0; i < out.size(); ++i) {
    double* gates = results + 2 * padded * i;
    const double* means = gates + padded;
    const Total total = exponentiate(gates, table.size);
    Vec sum = all(0);
    for (int u = 0; u < table.size; u += lanes()) {
      sum = hn::MulAdd(get(gates + u), get(means + u), sum);
    }
    const double mean = hn::ReduceSum(kTag, sum) / total.sum;
    sum = all(0);
    for (int u = 0; u < table.size; u += lanes()) {
      const Vec apart = hn::Sub(get(means + u), all(mean));
      const Vec variance = hn::MulAdd(apart, apart, get(table.unit(u), table.fields() - 1));
      sum = hn::MulAdd(get(gates + u), variance, sum);
    }
    out[i] = {mean, hn::ReduceSum(kTag, sum) / total.sum, total.log()};
  }
}

// Eqs. 13 to 17, on centred moments, which do not cancel as raw sums do.
HWY_INLINE void online_step(const Table& table, const float* point, double lambda,
                            Forgetting forgetting) {
  double* shares = scratch(table.padded_size() + table.dimensions * kBlock);
  double* work = shares + table.padded_size();
  const double to_share = 1 / expect(table, point, shares, work).sum;
  const double log_lambda = std::log(lambda);
  for (int u = 0; u < table.size; u += lanes()) {
    Vec gain = hn::Mul(get(shares + u), all(to_share));
    Vec kept = all(lambda);
    if (forgetting != Forgetting::plain) {
      const auto active = hn::Ge(gain, all(kLeastOnlineShare));
      if (hn::AllFalse(kTag, active)) continue;
      gain = hn::IfThenElseZero(active, gain);
      kept = hn::Exp(kTag, hn::Mul(gain, all(log_lambda)));
      if (forgetting == Forgetting::matched && lambda < 1) {
        gain = hn::Mul(hn::Sub(all(1), kept), all(1 / (1 - lambda)));
      }
    }
    double* units = table.unit(u);
    const Vec before = get(units, Table::kWeight);
    const Vec weight = hn::Max(hn::MulAdd(kept, before, gain), all(kLeastWeight));
    put(hn::IfThenElseZero(hn::Gt(before, all(0)), weight), units, Table::kWeight);
    const Vec rate = hn::Div(gain, weight);
    const Vec rest = hn::Sub(all(1), rate);
    int field = table.covariance();
    HWY_UNROLL(5)
    for (int j = 0; j < table.dimensions; ++j) {
      put(offset(table, units, j, point[j]), work, j);
      const Vec move = hn::Mul(rate, get(work, j));
      put(wrapped(hn::Add(get(units, Table::kMean + j), move), table.periods[j]), units,
          Table::kMean + j);
      HWY_UNROLL(5)
      for (int k = 0; k <= j; ++k, ++field) {
        put(hn::Mul(rest, hn::MulAdd(move, get(work, k), get(units, field))), units, field);
      }
    }
    factorise_units(table, units, work);
  }
}

HWY_INLINE double accumulate(const Table& table, const ConstRows& points, const Table& sums) {
  double* shares = scratch(table.padded_size() + table.dimensions * kBlock);
  double* work = shares + table.padded_size();
  double log_likelihood = 0;
  for (Eigen::Index row = 0; row < points.rows(); ++row) {
    const float* point = points.data() + row * points.outerStride();
    const Total total = expect(table, point, shares, work);
    log_likelihood += total.log();
    for (int u = 0; u < table.size; u += lanes()) {
      const Vec share = hn::Mul(get(shares + u), all(1 / total.sum));
      if (hn::AllTrue(kTag, hn::Lt(share, all(kLeastBatchShare)))) continue;
      const double* units = table.unit(u);
      double* moments = sums.unit(u);
      put(hn::Add(get(moments, Table::kWeight), share), moments, Table::kWeight);
      int field = table.covariance();
      HWY_UNROLL(5)
      for (int j = 0; j < table.dimensions; ++j) {
        put(offset(table, units, j, point[j]), work, j);
        const Vec weighted = hn::Mul(share, get(work, j));
        put(hn::Add(get(moments, Table::kMean + j), weighted), moments, Table::kMean + j);
        HWY_UNROLL(5)
        for (int k = 0; k <= j; ++k, ++field) {
          put(hn::MulAdd(weighted, get(work, k), get(moments, field)), moments, field);
        }
      }
    }
  }
  return log_likelihood;
}

// The same kernels with their loops over columns unrolled. 0 stands for any number of columns.
template <int kColumns>
struct Unrolled {
  static HWY_INLINE Table fixed(Table table) {
    if constexpr (kColumns > 0) table.dimensions = kColumns;
    return table;
  }
  static double weigh_point(const Table& table, const float* point, double enough, double* shares) {
    return weigh(fixed(table), point, enough, shares);
  }
  static void condition_on(const Table& table, std::span<const float> head, const float* tails,
                           std::span<Conditional> out) {
    if constexpr (kColumns > 0) {
      if (head.size() == kColumns - 2) {
        condition(fixed(table), head.first(kColumns - 2), tails, out);
      } else {
        Unrolled<0>::condition_on(table, head, tails, out);
      }
    } else {
      condition(fixed(table), head, tails, out);
    }
  }
  static void step(const Table& table, const float* point, double lambda, Forgetting forgetting) {
    online_step(fixed(table), point, lambda, forgetting);
  }
  static double add(const Table& table, const ConstRows& points, const Table& sums) {
    return accumulate(fixed(table), points, fixed(sums));
  }
  static constexpr MixtureKernels kAll = {factorise, weigh_point, condition_on, step, add};
};

const MixtureKernels* kernels(int dimensions) {
  switch (dimensions) {
    case 2:
      return &Unrolled<2>::kAll;
    case 3:
      return &Unrolled<3>::kAll;
    case 4:
      return &Unrolled<4>::kAll;
    case 5:
      return &Unrolled<5>::kAll;
    default:
      return &Unrolled<0>::kAll;
  }
}

}  // namespace
}  // namespace inlier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier {

HWY_EXPORT(kernels);

const MixtureKernels& mixture_kernels(int dimensions) {
  return *HWY_DYNAMIC_DISPATCH(kernels)(dimensions);
}

}  // namespace inlier
#endif
