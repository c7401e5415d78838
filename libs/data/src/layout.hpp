#pragma once

#include <optional>
#include <span>
#include <vector>

#include "table.hpp"

namespace inlier::data {

/// The job of each column of a source.
struct Layout {
  /// The columns that add up to a time: one list, or one for each tag, or none.
  std::vector<std::vector<int>> clocks;
  std::vector<int> clock_of;                   ///< For each column, its place in `clocks`.
  std::vector<std::optional<int>> quality_of;  ///< For each column, the one that grades it.
  std::vector<int> others;                     ///< The columns with none of these jobs.
  std::optional<int> tag;                      ///< With `value`: a row for each tag and time.
  std::optional<int> value;
  std::optional<int> episode;
  std::optional<int> terminal;
};

/// Takes the columns that `options` names, and finds the rest by their names and contents. None of
/// those is a column of the `wanted`. A `joined` file may lack the named ones.
Layout layout_of(const Source& source, const DataOptions& options, std::span<const Wanted> wanted,
                 bool joined);

/// Whether a header says no more than "value".
bool names_a_value(std::string_view header);

/// The rows that a quality column calls bad. One that is not `certain` to be such a column, as
/// `Status` is not, counts only if it also calls some rows good.
std::vector<bool> bad_rows(const Column& quality, bool certain);
bool names_a_quality(std::string_view header);

}  // namespace inlier::data
