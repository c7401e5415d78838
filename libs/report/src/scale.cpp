#include "scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "inlier/report/text.hpp"

namespace inlier::report {
namespace {

constexpr double kLargest = 1e300;  // Leaves room to take differences and to pad them.
constexpr double kPadding = 0.04;

// Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
std::vector<Tick> round_ticks(double low, double high, int count, Ticks kind) {
  const double least = std::max((high - low) / count, kind == Ticks::whole ? 1.0 : 0.0);
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  double step = 10 * power;
  for (const double factor : {5.0, 2.0, 1.0}) {
    if (factor * power >= least) step = factor * power;
  }
  const double largest = std::max({std::abs(low), std::abs(high), step});
  const int digits = std::min(17, 2 + static_cast<int>(std::log10(largest / step)));
  const double first = std::ceil(low / step - 1e-9);
  std::vector<Tick> ticks;
  for (int index = 0; index <= count && (first + index) * step <= high + 1e-9 * step; ++index) {
    const double value = (first + index) * step;
    ticks.push_back({value, kind == Ticks::percent ? number(100 * value, digits) + "%"
                                                   : number(value, digits)});
  }
  return ticks;
}

}  // namespace

double Scale::position(double value) const {
  const double place = axis_.ticks == Ticks::log ? std::log10(value) : value;
  return std::isfinite(place) ? std::clamp(place, -kLargest, kLargest) : std::nan("");
}

void Scale::include(std::span<const double> values, bool padded) {
  double& low = padded ? padded_low_ : low_;
  double& high = padded ? padded_high_ : high_;
  for (const double value : values) {
    const double place = position(value);
    if (place < low) low = place;
    if (place > high) high = place;
  }
}

void Scale::settle() {
  const double low = axis_.low ? position(*axis_.low) : std::nan("");
  const double high = axis_.high ? position(*axis_.high) : std::nan("");
  const double spread = std::max(high_, padded_high_) - std::min(low_, padded_low_);
  if (padded_low_ <= padded_high_) {
    if (padded_low_ < low_) low_ = padded_low_ - kPadding * spread;
    if (padded_high_ > high_) high_ = padded_high_ + kPadding * spread;
  }
  if (!axis_.categories.empty()) {
    low_ = std::min(low_, -0.5);
    high_ = std::max(high_, static_cast<double>(axis_.categories.size()) - 0.5);
  }
  if (low_ > high_) low_ = high_ = 0;
  if (!std::isnan(low)) low_ = low;
  if (!std::isnan(high)) high_ = high;
  if (span() > std::max(1e-13 * std::abs(low_), 1 / kLargest)) return;

  // Nothing varies. A limit that was given stays where it is.
  const double value = std::isnan(high) ? low_ : high_;
  const double room =
      std::abs(value) > 1e-290 ? std::abs(value) / 10 : (axis_.ticks == Ticks::percent ? 0.01 : 1);
  low_ = !std::isnan(low) && std::isnan(high) ? value : value - room;
  high_ = !std::isnan(high) && std::isnan(low) ? value : value + room;
}

void Scale::widen(double factor) {
  const double room = std::min(span() * (factor - 1) / 2, kLargest);
  low_ -= room;
  high_ += room;
}

void Scale::place(double from, double to) {
  from_ = from;
  to_ = to;
}

double Scale::pixel(double value) const {
  constexpr double kFarthest = 1000;  // Frames beyond the edge; browsers lose precision past it.
  const double share = (position(value) - low_) / span();
  return from_ + (to_ - from_) * std::clamp(share, -kFarthest, kFarthest);
}

std::vector<Tick> Scale::angle_ticks(int count) const {
  constexpr std::array kLabels = {"−π", "−π/2", "0", "π/2", "π"};
  std::vector<Tick> ticks;
  for (int index = 0; index < std::ssize(kLabels); index += count < 3 ? 2 : 1) {
    const double value = (index - 2) * std::numbers::pi / 2;
    if (value > low_ - 1e-6 && value < high_ + 1e-6) ticks.push_back({value, kLabels[index]});
  }
  return ticks;
}

std::vector<Tick> Scale::log_ticks(int count) const {
  const double low = std::clamp(low_, -300.0, 299.0);
  const double high = std::clamp(high_, low + 1e-13, 300.0);
  if (high - low < 1) {
    return round_ticks(std::pow(10.0, low), std::pow(10.0, high), count, Ticks::linear);
  }
  const int stride = static_cast<int>(std::ceil((high - low) / count));
  std::vector<Tick> ticks;
  for (auto power = static_cast<int>(std::floor(low)); power <= high; ++power) {
    for (const double factor : {1.0, 2.0, 5.0}) {
      const double value = factor * std::pow(10.0, power);
      const bool wanted = factor == 1 ? power % stride == 0 : high - low < 2.5;
      if (wanted && position(value) >= low && position(value) <= high) {
        ticks.push_back({value, number(value)});
      }
    }
  }
  return ticks;
}

std::vector<Tick> Scale::ticks(int count) const {
  if (axis_.ticks == Ticks::none) return {};
  if (!axis_.categories.empty()) {
    std::vector<Tick> ticks;
    const std::size_t stride = 1 + axis_.categories.size() / (2 * count + 1);
    for (std::size_t index = 0; index < axis_.categories.size(); index += stride) {
      ticks.push_back({static_cast<double>(index), shortened(axis_.categories[index], 20)});
    }
    return ticks;
  }
  if (axis_.ticks == Ticks::log) return log_ticks(count);
  if (wraps() && span() > 1.5 * std::numbers::pi) return angle_ticks(count);
  return round_ticks(low_, high_, count, axis_.ticks);
}

}  // namespace inlier::report
