#pragma once

#include <string>
#include <string_view>

namespace inlier::report {

/// Text that is safe inside an element or a quoted attribute. Control characters other than
/// newline and tab become U+FFFD.
std::string escaped(std::string_view text);

/// At most `length` characters of UTF-8 text; an ellipsis marks a cut.
std::string shortened(std::string_view text, int length);

/// For people: "0.0123", "−205", "1,250,000", "3.1e−9". A dash stands for NaN.
std::string number(double value, int digits = 3);

/// A share of 1 as "0.25%".
std::string percent(double share);

}  // namespace inlier::report
