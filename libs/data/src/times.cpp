#include "times.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <utility>

#include "text.hpp"

namespace inlier::data {
namespace {

constexpr double kHour = 3600;

// Each take_ function consumes what it returns from the front of `text`.
std::string_view take_while(std::string_view& text, bool (*wanted)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, wanted));
  text.remove_prefix(taken.size());
  return taken;
}

bool take_one(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

double value_of(std::string_view digits) {
  double value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return digits.empty() ? NAN : value;
}

// 1 to 12, or 0.
int month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto* found = std::ranges::find_if(
      kMonths, [&](std::string_view month) { return word.size() >= 3 && month.starts_with(word); });
  return found == kMonths.end() ? 0 : static_cast<int>(found - kMonths.begin()) + 1;
}

// Weekdays, ordinal endings and what stands between a date and its clock.
bool is_filler(std::string_view word) {
  constexpr std::array<std::string_view, 13> kFillers = {
      "t", "at", "st", "nd", "rd", "th", "mon", "tue", "wed", "thu", "fri", "sat", "sun"};
  return std::ranges::find(kFillers, word.substr(0, 3)) != kFillers.end();
}

double days_of(std::string_view year_digits, double month, std::string_view day_digits) {
  const double day = value_of(day_digits);
  double year = value_of(year_digits);
  if (year_digits.size() == 2) year += year < 70 ? 2000 : 1900;
  if (!(year >= 1000 && year <= 9999 && month <= 12 && day <= 31)) return NAN;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return NAN;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<Days> certain(double days) {
  return std::isnan(days) ? std::nullopt : std::optional(Days{days, days, days});
}

std::optional<Days> parse_date(std::string_view text, std::string_view usual_year = "") {
  std::array<std::string_view, 3> fields;
  std::size_t count = 0;
  int month = 0;
  while (!text.empty()) {
    if (is_digit(text.front()) && count < fields.size()) {
      fields.at(count++) = take_while(text, is_digit);
    } else if (is_letter(text.front())) {
      const std::string word = lower_case(take_while(text, is_letter));
      if (count == 1 && (word == "day" || word == "days")) return certain(value_of(fields[0]));
      if (is_filler(word)) continue;
      if (month != 0 || month_named(word) == 0) return std::nullopt;
      month = month_named(word);
    } else if (!take_one(text, " -/.,_")) {
      return std::nullopt;
    }
  }
  const auto& [a, b, c] = fields;
  if (month != 0 && count == 2) {
    return certain(a.size() == 4 ? days_of(a, month, b) : days_of(b, month, a));
  }
  if (month == 0 && count == 2 && !usual_year.empty()) fields.at(count++) = usual_year;
  if (month != 0 || count != 3) return std::nullopt;
  if (a.size() == 4) return certain(days_of(a, value_of(b), c));
  const Days days = {days_of(c, value_of(b), a), days_of(c, value_of(a), b),
                     days_of(a, value_of(b), c)};
  if (std::ranges::all_of(days, [](double day) { return std::isnan(day); })) return std::nullopt;
  return days;
}

// Seconds, or NaN.
double take_clock(std::string_view& text) {
  const double first = value_of(take_while(text, is_digit));
  take_one(text, ":");
  const double second = value_of(take_while(text, is_digit));
  const bool has_third = take_one(text, ":");
  const double third = has_third ? value_of(take_while(text, is_digit)) : 0;
  if (!(second < 60 && third <= 60)) return NAN;
  if (!take_one(text, ".,:")) return first * kHour + second * 60 + third;
  const std::string_view digits = take_while(text, is_digit);
  const double fraction = value_of(digits) / std::pow(10.0, static_cast<double>(digits.size()));
  // Spreadsheets write minutes and seconds as 07:30.5.
  return (has_third ? first * kHour + second * 60 + third : first * 60 + second) + fraction;
}

// Applies what follows a clock: AM or PM, and a zone. Returns whether nothing else is there.
bool take_suffix(std::string_view text, Stamp& stamp) {
  double east = 0;
  // An offset may be followed by its zone's name in brackets.
  while (!(text = trim(text)).empty() && !(stamp.utc && take_one(text, "[("))) {
    if (is_letter(text.front())) {
      std::string word = lower_case(take_while(text, is_letter));
      if (word == "am" || word == "pm") {
        stamp.seconds = std::fmod(stamp.seconds, 12 * kHour) + (word == "pm" ? 12 * kHour : 0);
      } else if (word == "z" || word == "utc" || word == "gmt") {
        stamp.utc = true;
      } else if (stamp.zone.empty()) {
        stamp.zone = std::move(word);
      }
      continue;
    }
    const double sign = text.front() == '-' ? -1 : 1;
    if (!take_one(text, "+-")) return false;
    const std::string_view digits = take_while(text, is_digit);
    const std::string_view minutes = take_one(text, ":")  ? take_while(text, is_digit)
                                     : digits.size() == 4 ? digits.substr(2)
                                                          : "0";
    east = sign * (value_of(digits.substr(0, 2)) + value_of(minutes) / 60);
    stamp.utc = true;
  }
  if (stamp.utc) stamp.zone.clear();
  stamp.seconds -= east * kHour;
  return !std::isnan(stamp.seconds);
}

// 20240131T070000 and 20240131070000, with their separators put back; otherwise empty.
std::string expanded(std::string_view text) {
  const std::string_view digits = take_while(text, is_digit);
  std::string_view clock = digits.substr(std::min<std::size_t>(8, digits.size()));
  if (digits.size() == 8 && take_one(text, "T_- ")) clock = take_while(text, is_digit);
  if (clock.size() != 6) return {};
  std::string result = std::string(digits.substr(0, 8)).append(clock).append(text);
  for (const auto& [at, mark] : {std::pair{12, ":"}, {10, ":"}, {8, " "}, {6, "-"}, {4, "-"}}) {
    result.insert(at, mark);
  }
  return result;
}

}  // namespace

std::optional<Stamp> parse_stamp(std::string_view cell) {
  constexpr std::size_t kLongest = 80;
  if (cell.empty() || cell.size() > kLongest) return std::nullopt;
  const std::string compact = expanded(cell);
  if (!compact.empty()) cell = compact;
  std::size_t clock = cell.find(':');
  if (clock == std::string_view::npos) {
    const std::optional<Days> days = parse_date(cell);
    return days ? std::optional(Stamp{days}) : std::nullopt;
  }
  while (clock > 0 && is_digit(cell[clock - 1])) --clock;
  std::string_view rest = cell.substr(clock);
  Stamp stamp{.seconds = take_clock(rest)};
  if (clock > 0) stamp.days = parse_date(cell.substr(0, clock));
  if (clock > 0 && !stamp.days && rest.size() >= 5 && rest[rest.size() - 5] == ' ' &&
      is_digit(rest.back())) {
    // Fri Mar 1 07:00:00 2024
    stamp.days = parse_date(std::string(cell.substr(0, clock)).append(rest, rest.size() - 5));
    rest.remove_suffix(5);
  }
  if (clock > 0 && !stamp.days) stamp.days = parse_date(cell.substr(0, clock), "1970");
  if (!take_suffix(rest, stamp) || (clock > 0 && !stamp.days)) return std::nullopt;
  return stamp;
}

}  // namespace inlier::data
