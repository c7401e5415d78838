#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace inlier::data {

constexpr double kDay = 86400;

/// The orders in which a date such as 01/02/03 may be meant.
constexpr std::array<std::string_view, 3> kDateOrders = {"day first", "month first", "year first"};
using Days = std::array<double, kDateOrders.size()>;

struct Stamp {
  /// Days since 1970 in each order; NaN where that order gives no date. Absent for a bare clock.
  std::optional<Days> days;
  double seconds = 0;  ///< Since that day's midnight; in UTC where the text gives an offset.
  bool utc = false;
  std::string zone;  ///< A name such as "cest", which is not applied.
};

/// A trimmed cell as a date, a time of day or both. The machine's own time zone plays no part. A
/// date with a clock and no year, as simulators write it, lies in 1970.
std::optional<Stamp> parse_stamp(std::string_view cell);

}  // namespace inlier::data
