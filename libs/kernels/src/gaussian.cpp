#include "inlier/kernels/gaussian.hpp"

#include <cmath>
#include <numbers>

#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gaussian.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "simd_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace inlier::kernels::HWY_NAMESPACE {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// Box and Muller, a cache line at a time, so that every target uses the same draws.
void normals(Rng& rng, const View& out) {
  alignas(64) float radial[kLine];
  alignas(64) float angular[kLine];
  for (int row = 0; row < out.rows; ++row) {
    for (int line = 0; line < out.cols; line += kLine) {
      for (int i = 0; i < kLine; ++i) {
        const std::uint64_t bits = rng.bits();
        radial[i] = static_cast<float>(static_cast<int>(bits >> 40) + 1) * 0x1p-24F;
        angular[i] = static_cast<float>(static_cast<int>(bits & 0xFFFFFF)) * (0x1p-23F * kPi);
      }
      for (int at = 0; at < kLine; at += kLanes) {
        const Vec radius = hn::Sqrt(hn::Abs(splat(2) * hn::Log(kFloats, load(radial + at))));
        store(radius * hn::Cos(kFloats, load(angular + at)), out.row(row) + line + at);
      }
    }
  }
}

HWY_INLINE Vec limited(Vec log_deviation) {
  return hn::Clamp(log_deviation, splat(kLeastLogDeviation), splat(kMostLogDeviation));
}

void sample(const ConstView& head, const ConstView& noise, const View& actions,
            float* log_probability) {
  const Vec constant = splat(0.5F * std::log(2 * kPi) + 2 * std::numbers::ln2_v<float>);
  for (int at = 0; at < actions.cols; at += kLanes) {
    const int count = actions.cols - at;
    Vec total = splat(0);
    for (int j = 0; j < actions.rows; ++j) {
      const Vec log_deviation = limited(load(head.row(actions.rows + j) + at, count));
      const Vec draw = load(noise.row(j) + at, count);
      const Vec raw = hn::MulAdd(exponential(log_deviation), draw, load(head.row(j) + at, count));
      // log(1 - tanh(u)^2) = 2 (log 2 - |u| - log(1 + exp(-2 |u|))), which cannot overflow.
      const Vec tail = exponential(splat(-2) * hn::Abs(raw));
      const Vec action = hn::CopySign((splat(1) - tail) / (splat(1) + tail), raw);
      store(action, actions.row(j) + at, count);
      const Vec stretch = hn::Abs(raw) + hn::Log(kFloats, splat(1) + tail);
      total += splat(2) * stretch - splat(0.5F) * draw * draw - log_deviation - constant;
    }
    store(total, log_probability + at, count);
  }
}

void sample_backward(const ConstView& head, const ConstView& noise, const ConstView& actions,
                     const ConstView& d_actions, float d_log_probability, const View& d_head) {
  const Vec d_log = splat(d_log_probability);
  for (int j = 0; j < actions.rows; ++j) {
    for (int at = 0; at < actions.cols; at += kLanes) {
      const int count = actions.cols - at;
      const Vec action = load(actions.row(j) + at, count);
      const Vec d_raw = load(d_actions.row(j) + at, count) * (splat(1) - action * action) +
                        splat(2) * d_log * action;
      const Vec given = load(head.row(actions.rows + j) + at, count);
      const Vec spread = exponential(limited(given)) * load(noise.row(j) + at, count);
      store(d_raw, d_head.row(j) + at, count);
      store(hn::IfThenElseZero(given == limited(given), d_raw * spread - d_log),
            d_head.row(actions.rows + j) + at, count);
    }
  }
}

}  // namespace
}  // namespace inlier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier::kernels {

HWY_EXPORT(normals);
HWY_EXPORT(sample);
HWY_EXPORT(sample_backward);

void fill_normal(Rng& rng, View out) { HWY_DYNAMIC_DISPATCH(normals)(rng, out); }

void squash(ConstView head, ConstView noise, View actions, float* log_probability) {
  HWY_DYNAMIC_DISPATCH(sample)(head, noise, actions, log_probability);
}

void squash_backward(ConstView head, ConstView noise, ConstView actions, ConstView d_actions,
                     float d_log_probability, View d_head) {
  HWY_DYNAMIC_DISPATCH(sample_backward)(head, noise, actions, d_actions, d_log_probability, d_head);
}

}  // namespace inlier::kernels
#endif
