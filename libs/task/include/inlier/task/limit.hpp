#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "inlier/core/spec.hpp"

namespace inlier {

class Expression;

/// A bound that follows the disturbances and the set-points. One thread uses it at a time.
class Schedule {
 public:
  Schedule() = default;
  /// Empty text gives no schedule. Throws InputError, starting with `source`, for any other name.
  Schedule(std::string text, const Spec& spec, const std::string& source);

  explicit operator bool() const { return formula_ != nullptr; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// `row` starts with the observations, the disturbances and the set-points.
  [[nodiscard]] double in(std::span<const float> row) const;

 private:
  std::string text_;
  std::shared_ptr<Expression> formula_;
  int columns_ = 0;
};

/// Bounds that a policy must keep an observation within.
struct Limit {
  std::int64_t observation = 0;
  double low = -HUGE_VAL;  ///< Where it has a schedule, the loosest that the logs give.
  double high = HUGE_VAL;
  double margin = 0;  ///< The penalty starts this far inside the bounds; positive.
  Schedule low_schedule;
  Schedule high_schedule;

  /// The bounds that apply in a state or a row.
  [[nodiscard]] Band in(std::span<const float> row) const;
  /// How far its observation lies beyond them; negative within them.
  [[nodiscard]] double excess(std::span<const float> row) const;
};

}  // namespace inlier
