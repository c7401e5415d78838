#pragma once

#include <span>
#include <string>

#include "reading.hpp"

namespace inlier::data {

/// The sample in one cell of `column`, with its text still to be settled.
inline Sample sample_in(const Column& column, std::int64_t row, std::int32_t origin) {
  const double value = column.values[row];
  return {value, origin, std::isnan(value) ? Fault::absent : Fault::none, false,
          column.word_at(row)};
}

/// Where one series was read from.
struct Place {
  std::string name;    ///< Starts a message.
  std::string unit;    ///< From its header.
  std::int32_t first;  ///< The origin of the file's first row.
  bool sparse;         ///< Whether an empty cell means that there is no sample.
};

/// Gives the samples of `wanted[index]` the meaning of their words and units, which are among
/// `words`. Notes those that are no numbers, and finds a series unusable if most are none.
void settle_words(std::span<Series* const> parts, std::span<const std::string> words, int index,
                  const Place& place, Reading& reading);

}  // namespace inlier::data
