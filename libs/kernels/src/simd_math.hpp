// Vector helpers. Highway includes this file once for each target, hence the toggled guard.
#if defined(INLIER_KERNELS_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef INLIER_KERNELS_SIMD_MATH
#undef INLIER_KERNELS_SIMD_MATH
#else
#define INLIER_KERNELS_SIMD_MATH
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inlier::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr int kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vec splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Vec load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Vec value, float* to) { hn::StoreU(value, kFloats, to); }

// The first `count` lanes; the others load as zero.
HWY_INLINE Vec load(const float* from, int count) {
  return count >= kLanes ? load(from) : hn::LoadN(kFloats, from, count);
}
HWY_INLINE void store(Vec value, float* to, int count) {
  count >= kLanes ? store(value, to) : hn::StoreN(value, kFloats, to, count);
}

// exp(x) = 2^n exp(r) with |r| <= ln(2) / 2, where six Taylor terms leave 2e-7. It saturates
// beyond |x| = 80.
HWY_INLINE Vec exponential(Vec x) {
  x = hn::Clamp(x, splat(-80), splat(80));
  const auto power = hn::NearestInt(x * splat(1.44269504F));
  const Vec r = hn::NegMulAdd(hn::ConvertTo(kFloats, power), splat(0.693147181F), x);
  Vec sum = hn::MulAdd(r, splat(1.0F / 720), splat(1.0F / 120));
  sum = hn::MulAdd(sum, r, splat(1.0F / 24));
  sum = hn::MulAdd(sum, r, splat(1.0F / 6));
  sum = hn::MulAdd(sum, r, splat(0.5F));
  sum = hn::MulAdd(sum, r, splat(1));
  sum = hn::MulAdd(sum, r, splat(1));
  const hn::RebindToSigned<Floats> integers;
  return hn::BitCast(kFloats, hn::BitCast(integers, sum) + hn::ShiftLeft<23>(power));
}

// A minimax rational function of degrees 9 and 8, exact to float32 rounding.
HWY_INLINE Vec hyperbolic_tangent(Vec x) {
  x = hn::Clamp(x, splat(-7.9F), splat(7.9F));
  const Vec square = x * x;
  const auto quartic = [&](float a, float b, float c, float d) {
    Vec sum = hn::MulAdd(square, splat(d), splat(c));
    sum = hn::MulAdd(sum, square, splat(b));
    sum = hn::MulAdd(sum, square, splat(a));
    return hn::MulAdd(sum, square, splat(1));
  };
  return x * quartic(0.134528536F, 3.58163711e-3F, 2.20668349e-5F, 1.54894679e-8F) /
         quartic(0.467861833F, 2.62023154e-2F, 3.42797391e-4F, 8.62365491e-7F);
}

}  // namespace inlier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
