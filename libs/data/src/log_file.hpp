#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "layout.hpp"
#include "reading.hpp"

namespace inlier::data {

/// One log, whatever its format and layout.
struct LogFile {
  Source source;
  Layout layout;
  bool joined = false;

  /// What it offers by name: its columns, or the tags in its rows, which takes a pass over it.
  [[nodiscard]] Source tags() const;

  /// The series of those `candidates` among the wanted that it holds, oldest first. Their tags'
  /// names, or the header, are appended to `names`.
  [[nodiscard]] std::vector<Table> read(std::span<const int> candidates, Reading& reading,
                                        std::vector<std::string>& names) const;
};

/// The column of `names` for `wanted`. `data.where` may also write `AER.MODE` as `AER_MODE`.
std::optional<int> find_column(const Source& names, const Wanted& wanted);

}  // namespace inlier::data
