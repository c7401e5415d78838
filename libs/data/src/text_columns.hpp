#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "numbers.hpp"
#include "source.hpp"
#include "times.hpp"

namespace inlier::data {

/// Turns one column's cells into numbers. What a cell leaves open, such as the mark in 1,234 or
/// the order of 01/02/2024, is settled at the end, from the others.
class TextColumn {
 public:
  explicit TextColumn(Kind kind) : kind_(kind) {}

  void reserve(std::int64_t rows) { column_.values.reserve(rows); }
  void add(std::string_view cell);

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

  double read(std::string_view cell);
  double read_number(const Number& number, std::string_view cell);
  double read_stamp(const Stamp& stamp);
  void count_word(std::string_view cell, std::int64_t row, std::int64_t count);
  void settle_marks(std::optional<Mark> decimal, const std::string& place);
  void settle_truths();
  void settle_dates(const std::string& place, std::vector<std::string>& notes);
  [[nodiscard]] std::int32_t row() const {
    return static_cast<std::int32_t>(column_.values.size());
  }

  Kind kind_;
  Column column_;
  bool point_ = false;
  bool comma_ = false;
  std::vector<std::int32_t> maybe_points_;
  std::vector<std::int32_t> maybe_commas_;
  std::string first_maybe_comma_;
  std::vector<std::int32_t> truths_;
  std::string first_truth_;
  std::vector<DateRun> dates_;
  double last_clock_ = 0;
  double midnights_ = 0;
};

/// The decimal mark of a file: the one given, or else the only one that its columns show.
std::optional<Mark> decimal_mark(const std::vector<TextColumn>& columns,
                                 const std::optional<std::string>& given);

}  // namespace inlier::data
