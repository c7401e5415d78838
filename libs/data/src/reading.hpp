#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "inlier/data/logs.hpp"
#include "table.hpp"

namespace inlier::data {

/// The time column cannot order the rows.
class UnusableTime : public InputError {
 public:
  using InputError::InputError;
};

/// The logs hold the variable, but it cannot serve.
class UnusableVariable : public InputError {
 public:
  UnusableVariable(std::string name, const std::string& message)
      : InputError("{}", message), variable(std::move(name)) {}

  std::string variable;
};

/// What the steps from files to a Dataset share.
struct Reading {
  const DataOptions& options;
  std::vector<Wanted> wanted;  ///< A Dataset's columns, then a reward, then what `where` needs.
  Purpose purpose = Purpose::learning;
  Logs logs;
  std::map<int, std::string> unusable;        ///< Why, for each such series among the wanted.
  std::map<std::int32_t, std::string> files;  ///< By the origin of their first row.
  std::int32_t rows = 0;                      ///< In those files.

  /// Returns the origin of the file's first row.
  std::int32_t add_file(const std::string& file, std::int64_t file_rows);

  /// The file of a sample, and its row there: from 1, below the header.
  [[nodiscard]] std::pair<std::string, std::int32_t> place_of(std::int32_t origin) const;

  /// Notes how many samples of `wanted[index]` in all `parts` have each of `faults`, and the first.
  void name_faults(int index, std::span<Series* const> parts, std::initializer_list<Fault> faults);
};

/// The reason under which a row is counted as dropped.
const char* reason_for(Fault fault);
/// The same for a row that has no place in time.
const char* reason_without_time(Flaw flaw);

}  // namespace inlier::data
