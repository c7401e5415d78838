#include "inlier/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scale.hpp"

namespace inlier::report {

std::string escaped(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(letter));
    } else if (static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t') {
      result += "\uFFFD";
    } else {
      result += letter;
    }
  }
  return result;
}

std::string shortened(std::string_view text, int length) {
  int characters = 0;
  std::size_t cut = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!starts_character(text[at])) continue;
    if (++characters == length) cut = at;
    if (characters > length) return std::string(text.substr(0, cut)) + "…";
  }
  return std::string(text);
}

std::string number(double value, int digits) {
  if (std::isnan(value)) return "–";
  if (std::isinf(value)) return value > 0 ? "∞" : "−∞";
  if (value == 0) return "0";
  const double size = std::abs(value);
  const int power = static_cast<int>(std::floor(std::log10(size)));
  const bool plain = power >= -4 && power < std::max(digits, 9);
  const std::string text = plain ? fmt::format("{:.{}f}", size, std::max(0, digits - 1 - power))
                                 : fmt::format("{:.{}e}", size, digits - 1);
  const std::size_t mark = text.find('e');
  std::string result = text.substr(0, mark);
  if (result.find('.') != std::string::npos) {
    result.erase(result.find_last_not_of('0') + 1);
    if (result.back() == '.') result.pop_back();
  }
  for (auto at = static_cast<int>(std::min(result.find('.'), result.size())) - 3; at > 0; at -= 3) {
    result.insert(at, ",");
  }
  if (!plain) {
    const int exponent = std::stoi(text.substr(mark + 1));
    result += fmt::format("e{}{}", exponent < 0 ? "−" : "", std::abs(exponent));
  }
  return value < 0 ? "−" + result : result;
}

std::string percent(double share) {
  return std::isfinite(share) ? number(100 * share) + "%" : number(share);
}

}  // namespace inlier::report
