#include "numbers.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "text.hpp"

namespace inlier::data {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Whether `text` is 1 to 3 digits, then groups of three that each follow `separator`.
bool is_grouped(std::string_view text, char separator) {
  if (text.size() < 5 || text.size() % 4 == 0 || text.front() == '0') return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text.size() - i) % 4 == 0 ? text[i] != separator : !is_digit(text[i])) return false;
  }
  return true;
}

Mark mark_of(std::string_view digits, char mark) {
  if (digits.size() <= 7 && is_grouped(digits, mark)) {
    return mark == '.' ? Mark::maybe_point : Mark::maybe_comma;
  }
  if (digits.find(mark) == kNowhere) return Mark::none;
  return mark == '.' ? Mark::point : Mark::comma;
}

// `text` has no sign, and its decimal mark, if any, is `decimal`.
std::optional<Number> parse_with(std::string text, char decimal) {
  Mark mark = mark_of(text, decimal);
  const std::string_view whole = std::string_view(text).substr(0, text.find(decimal));
  for (const char separator : {decimal == '.' ? ',' : '.', ' ', '\''}) {
    if (!is_grouped(whole, separator)) continue;
    if (text.find(separator, whole.size()) != kNowhere) return std::nullopt;
    if (separator == ',') mark = Mark::point;
    if (separator == '.') mark = Mark::comma;
    std::erase(text, separator);
    break;
  }
  if (decimal == ',') {
    if (text.find('.') != kNowhere) return std::nullopt;
    std::ranges::replace(text, ',', '.');
  }
  double value = 0;
  return parse_plain(text, value) ? std::optional(Number{value, mark}) : std::nullopt;
}

// Full-width digits, letters and signs, U+FF01 to U+FF5E, as ASCII.
std::string narrowed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool wide =
        text.size() >= 3 && (text.starts_with("\xEF\xBC") || text.starts_with("\xEF\xBD"));
    result +=
        wide ? static_cast<char>((text[1] == '\xBC' ? ' ' : '`') + (text[2] & 0x3F)) : text[0];
    text.remove_prefix(wide ? 3 : 1);
  }
  return result;
}

std::optional<Number> parse_spelled(std::string_view cell) {
  std::string ascii(cell);
  if (std::ranges::any_of(cell, [](unsigned char c) { return c > 127; })) {
    ascii = replaced(narrowed(cell), "\u2212", "-");
    for (const char* space : {"\u00a0", "\u202f", "\u2009"}) ascii = replaced(ascii, space, " ");
  }
  std::string_view text = trim(ascii);
  // Exporters put an apostrophe before a sign, lest a spreadsheet take the cell for a formula.
  if (text.starts_with('\'')) text.remove_prefix(1);
  double sign = -1;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.starts_with('-')) {
    text.remove_prefix(1);
  } else if (text.ends_with('-')) {
    text.remove_suffix(1);
  } else {
    sign = 1;
    if (text.starts_with('+')) text.remove_prefix(1);
  }
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.' || text[0] == ',')) return std::nullopt;
  // The last mark is the decimal one, unless it is repeated.
  const auto last = text.find_last_of(".,");
  const bool comma_last = last != kNowhere && text[last] == ',';
  const bool repeated = last != kNowhere && text.find(text[last]) != last;
  std::optional<Number> number = parse_with(std::string(text), comma_last != repeated ? ',' : '.');
  if (number) number->value *= sign;
  return number;
}

}  // namespace

std::optional<Number> parse_number(std::string_view cell) {
  constexpr std::size_t kLongest = 400;
  if (cell.empty() || cell.size() > kLongest) return std::nullopt;
  if (double value = 0; parse_plain(cell, value)) {
    return Number{value, mark_of(cell.substr(cell.front() == '-' ? 1 : 0), '.')};
  }
  return is_letter(cell.front()) ? std::nullopt : parse_spelled(cell);
}

std::optional<std::pair<Number, std::string_view>> parse_quantity(std::string_view cell) {
  constexpr std::size_t kLongestUnit = 16;
  const auto end = cell.find_first_not_of("0123456789+-.,' ");
  if (end == 0 || end == kNowhere) return std::nullopt;
  std::string_view unit = cell.substr(end);
  if (unit.starts_with("\u00a0")) unit.remove_prefix(2);
  if (unit.empty() || unit.size() > kLongestUnit || std::ranges::count_if(unit, is_digit) > 1 ||
      !(is_letter(unit[0]) || unit[0] == '%' || static_cast<unsigned char>(unit[0]) > 127)) {
    return std::nullopt;
  }
  const std::optional<Number> number = parse_number(trim(cell.substr(0, end)));
  return number ? std::optional(std::pair(*number, unit)) : std::nullopt;
}

std::optional<double> conversion(std::string_view from, std::string_view to) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kPrefixes = {{{"", 1},
                                                                             {"G", 1e9},
                                                                             {"M", 1e6},
                                                                             {"k", 1e3},
                                                                             {"h", 1e2},
                                                                             {"c", 1e-2},
                                                                             {"m", 1e-3},
                                                                             {"\u00b5", 1e-6}}};
  if (from == to) return 1;
  for (const auto& [a, from_scale] : kPrefixes) {
    for (const auto& [b, to_scale] : kPrefixes) {
      if (!from.starts_with(a) || !to.starts_with(b)) continue;
      const std::string_view base = from.substr(a.size());
      // A prefix on a squared or cubed unit is raised with it.
      const bool plain = !base.empty() &&
                         std::ranges::all_of(base, [](char c) { return is_letter(c) || c == '/'; });
      if (plain && base == to.substr(b.size())) return from_scale / to_scale;
    }
  }
  return std::nullopt;
}

std::optional<bool> parse_truth(std::string_view cell) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kOpposites = {{
      {"true", "false"},
      {"yes", "no"},
      {"on", "off"},
      {"running", "stopped"},
      {"run", "stop"},
      {"started", "stopped"},
      {"start", "stop"},
      {"open", "closed"},
      {"opened", "close"},
      {"active", "inactive"},
      {"enabled", "disabled"},
      {"auto", "man"},
      {"automatic", "manual"},
  }};
  std::string word = lower_case(narrowed(cell.substr(0, 32)));
  if (word.ends_with('.')) word.pop_back();
  for (const auto& [yes, no] : kOpposites) {
    if (word == yes || word == no) return word == yes;
  }
  return std::nullopt;
}

}  // namespace inlier::data
