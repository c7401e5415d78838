#include "text_columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "inlier/core/error.hpp"
#include "inlier/core/rng.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

constexpr std::size_t kExactDigits = 15;   // What a float64 is sure to tell apart.
constexpr std::size_t kCompactStamp = 14;  // 20240131070000

bool same_days(const Days& a, const Days& b) {
  return std::ranges::equal(
      a, b, [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

}  // namespace

double label_of(std::string_view cell) {
  const auto number = cell.size() <= kExactDigits ? parse_number(cell) : std::nullopt;
  if (number) return number->value;
  return static_cast<double>(fingerprint(replaced(cell, "\u00a0", " ")) >> 11);
}

void TextColumn::reserve(std::int64_t rows) {
  if (kind_ != Kind::name) column_.values.reserve(rows);
}

void TextColumn::add_spelled(std::string_view cell) {
  if (kind_ != Kind::name) {
    column_.values.push_back(read(cell));
  } else if (!cell.empty()) {
    add_word(cell);
  }
}

double TextColumn::read(std::string_view cell) {
  if (cell.empty()) return kind_ == Kind::flag ? 0 : NAN;
  if (kind_ == Kind::label) {
    if (cell == last_text_) return last_value_;
    last_text_ = cell;
    return last_value_ = label_of(cell);
  }
  if (kind_ == Kind::time || kind_ == Kind::clock) return read_time(cell);
  if (const auto number = parse_number(cell)) return read_number(*number, cell);
  if (kind_ == Kind::flag) {
    if (const auto truth = parse_truth(cell)) return *truth ? 1 : 0;
  } else if (const auto quantity = parse_quantity(cell)) {
    add_word(quantity->second);
    return read_number(quantity->first, cell);
  }
  add_word(cell);
  return NAN;
}

double TextColumn::read_time(std::string_view cell) {
  if (cell == last_text_) return last_value_;
  const bool stamped = column_.basis != Basis::number;
  const std::optional<Number> number = stamped ? std::nullopt : parse_number(cell);
  if (!number || cell.size() == kCompactStamp) {
    if (const std::optional<Stamp> stamp = parse_stamp(cell)) {
      last_text_ = cell;
      return last_value_ = read_stamp(*stamp);
    }
  }
  if (number) return read_number(*number, cell);
  add_word(cell);
  return NAN;
}

double TextColumn::read_number(const Number& number, std::string_view cell) {
  point_ = point_ || number.mark == Mark::point;
  comma_ = comma_ || number.mark == Mark::comma;
  if (number.mark == Mark::maybe_point && !point_) maybe_points_.push_back(row_);
  if (number.mark == Mark::maybe_comma && !comma_) {
    if (maybe_commas_.empty()) first_maybe_comma_ = cell;
    maybe_commas_.push_back(row_);
  }
  return number.value;
}

double TextColumn::read_stamp(const Stamp& stamp) {
  column_.basis = std::max(column_.basis, stamp.utc ? Basis::utc : Basis::local);
  if (stamp.zone != (column_.zones.empty() ? std::string_view() : column_.zones.back().name)) {
    column_.zones.push_back({row_, stamp.zone});
  }
  if (stamp.days) {
    if (dates_.empty() || !same_days(dates_.back().days, *stamp.days)) {
      dates_.push_back({row_, *stamp.days});
    }
    return stamp.seconds;
  }
  if (kind_ == Kind::clock) return stamp.seconds;
  if (std::exchange(last_clock_, stamp.seconds) - stamp.seconds > kDay / 2) ++midnights_;
  return stamp.seconds + midnights_ * kDay;
}

// Once the list of words is full, its last stands for all further ones.
void TextColumn::add_word(std::string_view text) {
  constexpr std::size_t kLast = std::numeric_limits<std::uint16_t>::max();
  auto place = places_.find(text);
  if (place == places_.end() && column_.words.size() <= kLast) {
    place = places_.emplace(text, column_.words.size()).first;
    column_.words.emplace_back(text);
  }
  column_.word.resize(row_);
  column_.word.push_back(place == places_.end() ? kLast : place->second);
}

Column TextColumn::finish(std::optional<Mark> decimal, const std::string& place,
                          std::vector<std::string>& notes) && {
  settle_marks(decimal, place);
  settle_dates(place, notes);
  return std::move(column_);
}

void TextColumn::settle_marks(std::optional<Mark> decimal, const std::string& place) {
  const auto as_thousands = [&](const std::vector<std::int32_t>& rows) {
    for (const auto at : rows) column_.values[at] = std::round(column_.values[at] * 1000);
  };
  if (!point_ && (comma_ || decimal == Mark::comma)) as_thousands(maybe_points_);
  if (comma_ || maybe_commas_.empty()) return;
  if (point_ || decimal == Mark::point) {
    as_thousands(maybe_commas_);
  } else if (!decimal) {
    throw InputError(
        "{}, row {}: the comma in '{}' may mark decimals or thousands. Set data.decimal to "
        R"("," or ".".)",
        place, maybe_commas_.front() + 1, first_maybe_comma_);
  }
}

// The right order reads the most dates. Among equals, a wrong one jumps a month at each midnight.
void TextColumn::settle_dates(const std::string& place, std::vector<std::string>& notes) {
  if (dates_.empty()) return;
  std::array<std::pair<std::int64_t, double>, kDateOrders.size()> faults_and_days{};
  for (std::size_t order = 0; order < kDateOrders.size(); ++order) {
    auto& [faults, days] = faults_and_days.at(order);
    double last = NAN;
    for (const DateRun& run : dates_) {
      const double day = run.days.at(order);
      if (std::isnan(day)) {
        ++faults;
        continue;
      }
      if (!std::isnan(last)) days += std::abs(day - last);
      last = day;
    }
  }
  const auto order = std::ranges::min_element(faults_and_days) - faults_and_days.begin();
  const auto best = faults_and_days.at(order);
  if (std::ranges::any_of(faults_and_days, [&](const auto& other) {
        return other.first == best.first && other.second != best.second;
      })) {
    notes.push_back(fmt::format(
        "{}: the dates can be read in several orders. They were read {}, which keeps them closest "
        "together.",
        place, kDateOrders.at(order)));
  }
  std::int64_t end = row_;
  for (auto run = dates_.rbegin(); run != dates_.rend(); end = run++->first_row) {
    for (auto at = run->first_row; at < end; ++at) column_.values[at] += run->days.at(order) * kDay;
  }
  std::fill_n(column_.values.begin(), end, NAN);  // Whatever stands above the first date is none.
}

std::optional<Mark> decimal_mark(const std::vector<TextColumn>& columns,
                                 const std::optional<std::string>& given) {
  if (given) return given == "," ? Mark::comma : Mark::point;
  const auto shown_by_any = [&](Mark mark) {
    return std::ranges::any_of(columns, [&](const TextColumn& text) { return text.shows(mark); });
  };
  if (shown_by_any(Mark::point) == shown_by_any(Mark::comma)) return std::nullopt;
  return shown_by_any(Mark::point) ? Mark::point : Mark::comma;
}

}  // namespace inlier::data
