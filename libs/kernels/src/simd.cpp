#include "inlier/kernels/simd.hpp"

#include <chrono>

#include "amx.hpp"
#include "inlier/core/error.hpp"
#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd.cpp"
#include <hwy/foreach_target.h>

#include "simd_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace inlier::kernels::HWY_NAMESPACE {
namespace {

bool multiplies_pairs() { return INLIER_BFLOAT16 || (INLIER_AMX && amx::product() != nullptr); }

// Returns the operations done. Twelve separate chains fill two pipes of any usual latency.
double multiply_add(int rounds, float* sink) {
  constexpr int kChains = 12;
  Vec sums[kChains];
  INLIER_UNROLL for (int i = 0; i < kChains; ++i) sums[i] = splat(sink[0] + static_cast<float>(i));
  const Vec factor = splat(sink[1]);
  for (int round = 0; round < rounds; ++round) {
    INLIER_UNROLL for (Vec& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  INLIER_UNROLL for (const Vec& sum : sums) sink[0] += hn::ReduceSum(kFloats, sum);
  return 2.0 * kChains * kLanes * rounds;
}

}  // namespace
}  // namespace inlier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier::kernels {

HWY_EXPORT(multiplies_pairs);
HWY_EXPORT(multiply_add);

namespace {

// Asked once, because choosing a target hides the others.
const std::vector<std::int64_t>& runnable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : runnable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_simd_target(const std::string& name) {
  for (const std::int64_t target : runnable_targets()) {
    if (name == hwy::TargetName(target)) return hwy::SetSupportedTargetsForTest(target);
  }
  throw InputError("this processor cannot run '{}'. {}", name, suggest(name, simd_targets()));
}

bool has_fast_bfloat16() { return HWY_DYNAMIC_DISPATCH(multiplies_pairs)(); }

double measure_peak_flops() {
  float sink[] = {0, 0.5F};
  const auto start = std::chrono::steady_clock::now();
  const double operations = HWY_DYNAMIC_DISPATCH(multiply_add)(10'000'000, sink);
  return operations /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace inlier::kernels
#endif
