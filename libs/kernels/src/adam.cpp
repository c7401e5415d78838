#include "inlier/kernels/adam.hpp"

#include <cmath>
#include <numbers>

#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "adam.cpp"
#include <hwy/foreach_target.h>

#include "simd_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace inlier::kernels::HWY_NAMESPACE {
namespace {

void sweep(const Parameters::Step& step, int count, const float* gradient, float* means,
           float* squares, float* values, float* follower, float tau) {
  const Vec size = splat(step.size);
  const Vec epsilon = splat(step.epsilon);
  const Vec kept = splat(step.kept);
  for (int at = 0; at < count; at += kLanes) {
    const Vec slope = load(gradient + at);
    const Vec mean = hn::MulAdd(splat(0.1F), slope, splat(0.9F) * load(means + at));
    const Vec square = hn::MulAdd(splat(0.001F) * slope, slope, splat(0.999F) * load(squares + at));
    const Vec value =
        hn::NegMulAdd(size, mean / (hn::Sqrt(square) + epsilon), kept * load(values + at));
    store(mean, means + at);
    store(square, squares + at);
    store(value, values + at);
    if (follower == nullptr) continue;
    const Vec behind = load(follower + at);
    store(hn::MulAdd(splat(tau), value - behind, behind), follower + at);
  }
}

}  // namespace
}  // namespace inlier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inlier::kernels {

HWY_EXPORT(sweep);

Parameters::Parameters(int size)
    : values(padded(size)), gradient(padded(size)), mean_(padded(size)), square_(padded(size)) {}

// Both bias corrections fold into the step's size and its epsilon.
void Parameters::begin_step(double rate, double decay) {
  const auto steps = static_cast<double>(++steps_);
  const double root = std::sqrt(1 - std::pow(0.999, steps));
  step_ = {.size = static_cast<float>(rate * root / (1 - std::pow(0.9, steps))),
           .epsilon = static_cast<float>(1e-8 * root),
           .kept = static_cast<float>(1 - rate * decay)};
}

void Parameters::apply(int first, int last, float* follower, float tau) {
  HWY_DYNAMIC_DISPATCH(sweep)(step_, last - first, gradient.data() + first, mean_.data() + first,
                              square_.data() + first, values.data() + first,
                              follower != nullptr ? follower + first : nullptr, tau);
}

void Parameters::clip_gradient(double most) {
  Eigen::Map<Vector> slopes(gradient.data(), std::ssize(gradient));
  if (const double norm = slopes.norm(); norm > most) slopes *= static_cast<float>(most / norm);
}

void Parameters::checkpoint(Checkpoint& keep) {
  keep("values", std::span<float>(values));
  keep("mean", std::span<float>(mean_));
  keep("square", std::span<float>(square_));
  keep("steps", steps_);
}

double cosine_rate(double peak, double share, double floor) {
  return peak * std::lerp(floor, 1.0, (1 + std::cos(std::numbers::pi * share)) / 2);
}

}  // namespace inlier::kernels
#endif
