#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inlier/report/chart.hpp"

namespace inlier::report {

/// False for the later bytes of a UTF-8 character.
inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

struct Tick {
  double value;
  std::string label;
};

/// One axis: its range, its ticks, and where a value lies on it.
class Scale {
 public:
  /// `axis` outlives the scale.
  explicit Scale(const Axis& axis) : axis_(axis) {}

  /// Makes room for values. `padded` leaves a margin, so that no line runs along the frame.
  void include(std::span<const double> values, bool padded);
  /// Fixes the range, which is never empty. Call it after the last include().
  void settle();
  /// Widens a settled range about its middle.
  void widen(double factor);
  /// The pixels of the lowest and the highest value.
  void place(double from, double to);

  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double span() const { return high_ - low_; }
  [[nodiscard]] bool wraps() const { return axis_.ticks == Ticks::angle; }
  /// NaN for a value that cannot be drawn.
  [[nodiscard]] double pixel(double value) const;
  /// At most about `count` round values.
  [[nodiscard]] std::vector<Tick> ticks(int count) const;

 private:
  [[nodiscard]] double position(double value) const;
  [[nodiscard]] std::vector<Tick> angle_ticks(int count) const;
  [[nodiscard]] std::vector<Tick> log_ticks(int count) const;

  const Axis& axis_;
  // On a logarithmic axis, these are powers of ten.
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -low_;
  double padded_low_ = low_;
  double padded_high_ = high_;
  double from_ = 0;
  double to_ = 1;
};

}  // namespace inlier::report
