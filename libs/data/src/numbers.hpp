#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

namespace inlier::data {

/// What a number's spelling says about the decimal mark.
enum class Mark : std::uint8_t {
  none,         ///< 12
  point,        ///< 1.5 or 1,234.5
  comma,        ///< 1,5 or 1.234,5
  maybe_point,  ///< 1.234, where the point may group thousands
  maybe_comma,  ///< 1,234
};

struct Number {
  double value;  ///< May be infinite or NaN. A doubtful mark is taken as decimal.
  Mark mark;
};

/// A trimmed cell as a number, with either decimal mark, grouped thousands or an accountant's sign.
std::optional<Number> parse_number(std::string_view cell);

/// The number and the unit in a cell such as `40.0 °C` or `13%`.
std::optional<std::pair<Number, std::string_view>> parse_quantity(std::string_view cell);

/// What to multiply by, from one unit to another that differs only in its metric prefix.
std::optional<double> conversion(std::string_view from, std::string_view to);

/// One of a pair of opposites, such as true and false or running and stopped, in any case.
std::optional<bool> parse_truth(std::string_view cell);

/// Whether `text` is a number as C writes it.
inline bool parse_plain(std::string_view text, double& value) {
  const char* const first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), value);
  return error == std::errc() && end == first + text.size();
}

}  // namespace inlier::data
