#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "numbers.hpp"
#include "source.hpp"
#include "text.hpp"
#include "times.hpp"

namespace inlier::data {

/// Turns one column's cells into numbers. What a cell leaves open, such as the mark in 1,234 or
/// the order of 01/02/2024, is settled at the end, from the others.
class TextColumn {
 public:
  explicit TextColumn(Kind kind) : kind_(kind) {}

  void reserve(std::int64_t rows);
  void add(std::string_view cell) {
    // Once the decimal mark is known, a plain number has nothing else to tell.
    double plain = 0;
    if (kind_ == Kind::number && point_ && parse_plain(cell, plain)) {
      column_.values.push_back(plain);
    } else {
      add_spelled(bare(cell));
    }
    ++row_;
  }

  /// Whether some cell is certain to have this decimal mark.
  [[nodiscard]] bool shows(Mark mark) const { return mark == Mark::point ? point_ : comma_; }

  /// `decimal` is the file's mark, if known, and `place` starts a message.
  Column finish(std::optional<Mark> decimal, const std::string& place,
                std::vector<std::string>& notes) &&;

 private:
  struct DateRun {
    std::int64_t first_row;
    Days days;
  };

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void add_spelled(std::string_view cell);
  double read(std::string_view cell);
  double read_time(std::string_view cell);
  double read_number(const Number& number, std::string_view cell);
  double read_stamp(const Stamp& stamp);
  void add_word(std::string_view text);
  void settle_marks(std::optional<Mark> decimal, const std::string& place);
  void settle_dates(const std::string& place, std::vector<std::string>& notes);

  Kind kind_;
  Column column_;
  std::int32_t row_ = 0;
  std::unordered_map<std::string, std::uint16_t, TextHash, std::equal_to<>> places_;  // Of words.
  bool point_ = false;
  bool comma_ = false;
  std::vector<std::int32_t> maybe_points_;
  std::vector<std::int32_t> maybe_commas_;
  std::string first_maybe_comma_;
  std::string last_text_;  // Labels and times are repeated for many rows.
  double last_value_ = 0;
  std::vector<DateRun> dates_;
  double last_clock_ = 0;
  double midnights_ = 0;
};

/// A number that only equal texts share. 1 and 1.0 are equal.
double label_of(std::string_view cell);

/// The decimal mark of a file: the one given, or else the only one that its columns show.
std::optional<Mark> decimal_mark(const std::vector<TextColumn>& columns,
                                 const std::optional<std::string>& given);

}  // namespace inlier::data
