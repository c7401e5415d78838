#include "kde_leaf.hpp"

#include <cmath>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kde_leaf.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace inlier::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void add_leaf_kernels(const float* leaf, std::span<const float> query, float rate, KernelSum& sum) {
  const hn::CappedTag<float, 16> tag;
  const std::size_t lanes = hn::Lanes(tag);
  HWY_ALIGN float squared[kLeafPoints];

  auto least = hn::Set(tag, sum.nearest);
  for (std::size_t i = 0; i < kLeafPoints; i += 2 * lanes) {
    auto first = hn::Zero(tag);
    auto second = hn::Zero(tag);
    const float* points = leaf + i;
    for (const float coordinate : query) {
      const auto first_gap = hn::Sub(hn::LoadU(tag, points), hn::Set(tag, coordinate));
      const auto second_gap = hn::Sub(hn::LoadU(tag, points + lanes), hn::Set(tag, coordinate));
      first = hn::MulAdd(first_gap, first_gap, first);
      second = hn::MulAdd(second_gap, second_gap, second);
      points += kLeafPoints;
    }
    hn::Store(first, tag, squared + i);
    hn::Store(second, tag, squared + i + lanes);
    least = hn::Min(least, hn::Min(first, second));
  }
  if (const float nearest = hn::ReduceMin(tag, least); nearest < sum.nearest) {
    sum.relative *= std::exp(static_cast<double>(rate) * (nearest - sum.nearest));
    sum.nearest = nearest;
  }

  // The sum is at least 1, so terms of e^-60 are nothing, and stay clear of denormals.
  const auto negligible = hn::Set(tag, -60.0F);
  auto total = hn::Zero(tag);
  for (std::size_t i = 0; i < kLeafPoints; i += lanes) {
    const auto closer = hn::Sub(hn::Set(tag, sum.nearest), hn::Load(tag, squared + i));
    total = hn::Add(total, hn::Exp(tag, hn::Max(hn::Mul(closer, hn::Set(tag, rate)), negligible)));
  }
  sum.relative += hn::ReduceSum(tag, total);
}

}  // namespace inlier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier {

HWY_EXPORT(add_leaf_kernels);

void add_leaf(const float* leaf, std::span<const float> query, float rate, KernelSum& sum) {
  HWY_DYNAMIC_DISPATCH(add_leaf_kernels)(leaf, query, rate, sum);
}

}  // namespace inlier
#endif
