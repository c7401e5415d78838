#include "inlier/core/actuator.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "inlier/core/features.hpp"

namespace inlier {
namespace {

using graph::Value;

constexpr float kAny = std::numeric_limits<float>::max();

// The graph's operations, for numbers.
float where(bool condition, float then, float otherwise) { return condition ? then : otherwise; }
float clamp(float value, float low, float high) { return std::min(std::max(value, low), high); }
bool equal(float a, float b) { return a == b; }

}  // namespace

Actuator::Actuator(const Variable& action)
    : unknown_(static_cast<float>(action.resting())),
      min_on_(action.min_on),
      min_off_(action.min_off),
      max_change_(static_cast<float>(action.max_change)),
      most_change_(ActionScale(Spec{.actions = {action}}).most_change[0]) {
  for (const auto& [low, high] : action.bands) {
    const ActionScale inwards(Spec{.actions = {Variable::between("", low, high)}});
    low_.push_back(inwards.low[0]);
    high_.push_back(inwards.high[0]);
  }
  off_band_ = nearest_band(static_cast<float>(action.off));
}

int Actuator::nearest_band(float value) const {
  int band = 0;
  while (band + 1 < bands() && value > std::midpoint(high_[band], low_[band + 1])) ++band;
  return band;
}

template <class Number>
Number Actuator::running_of(Number value) const {
  const int off = off_band_;
  const float below = off > 0 ? std::midpoint(high_[off - 1], low_[off]) : -kAny;
  const float above = off + 1 < bands() ? std::midpoint(high_[off], low_[off + 1]) : kAny;
  return where(equal(value, unknown_), 0.0F, where(value <= below || value > above, 1.0F, -1.0F));
}

template <class Number>
Number Actuator::nearest(Number value, bool may_be_off) const {
  std::optional<Number> result;
  float edge = 0;
  for (int band = 0; band < bands(); ++band) {
    if (band == off_band_ && !may_be_off && bands() > 1) continue;
    const Number within = clamp(value, low_[band], high_[band]);
    result = result ? where(value > std::midpoint(edge, low_[band]), within, *result) : within;
    edge = high_[band];
  }
  return result.value_or(value);
}

template <class Number>
Number Actuator::towards(Number goal, Number last) const {
  if (max_change_ == 0) return goal;
  const Number moved = clamp(goal, last - most_change_, last + most_change_);
  // Levels that are a whole max_change apart must not be lost to rounding.
  const float reach = 2 * max_change_ - most_change_;
  Number result = clamp(moved, low_.front(), high_.back());
  for (int band = 1; band < bands(); ++band) {
    const float below = high_[band - 1];
    const float above = low_[band];
    const Number rising = where(last >= below || last >= above - reach, above, below);
    const Number falling = where(last <= above || last <= below + reach, below, above);
    result = where(moved > below && moved < above, where(goal > last, rising, falling), result);
  }
  return result;
}

template <class Number>
Number Actuator::command_of(Number wanted, Number last, Rest<Number> rest) const {
  constexpr float kBarely = 1e-3F;
  const float off = low_[off_band_];
  Number result = towards(nearest(wanted, /*may_be_off=*/true), last);
  if (min_on_ > 1) {
    // Off may have levels on both sides, and the way to another level may lead through it.
    const Number goal = where(running_of(wanted) > 0.0F, wanted, (last - off) * kBarely + off);
    const Number moved = towards(nearest(goal, /*may_be_off=*/false), last);
    const Number on = where(running_of(moved) > 0.0F, moved, nearest(last, /*may_be_off=*/false));
    result = where(rest.stays_on > 0.0F, on, result);
  }
  return min_off_ > 1 ? where(rest.stays_off > 0.0F, off, result) : result;
}

float Actuator::legal(float value) const { return nearest(value, /*may_be_off=*/true); }

float Actuator::beside(float value, float step) const {
  const int band = nearest_band(value);
  const float moved = value + step;
  if (moved > high_[band] && band + 1 < bands()) return low_[band + 1];
  if (moved < low_[band] && band > 0) return high_[band - 1];
  return clamp(moved, low_[band], high_[band]);
}

float Actuator::running(float value) const { return running_of(value); }
Value Actuator::running(Value value) const { return running_of(value); }

Actuator::Rest<float> Actuator::rest(std::span<const float> before) const {
  const auto began_within = [&](int steps, float state) {
    const auto recent = before.last(std::clamp<std::size_t>(steps, 1, before.size()));
    const auto differs = [&](float value) { return running(value) != state; };
    return !differs(before.back()) && std::ranges::any_of(recent, differs) ? 1.0F : 0.0F;
  };
  return {began_within(min_on_, 1), began_within(min_off_, -1)};
}

Actuator::Rest<Value> Actuator::rest(Value before) const {
  const Value states = running(before);
  const auto began_within = [&](int steps, float state) {
    const int count = std::clamp(steps, 1, before.cols());
    const Value same = graph::equal(states.middle_cols(before.cols() - count, count), state);
    return same.col(count - 1) && !all(same);
  };
  return {began_within(min_on_, 1), began_within(min_off_, -1)};
}

float Actuator::command(float wanted, std::span<const float> before) const {
  return command_of(std::isnan(wanted) ? before.back() : wanted, before.back(), rest(before));
}

Value Actuator::command(Value wanted, Value before) const {
  return command_of(wanted, before.col(before.cols() - 1), rest(before));
}

}  // namespace inlier
