#pragma once

#include <map>
#include <string>
#include <vector>

#include "grid.hpp"

namespace inlier::data {

/// The config's `data.where`: a formula over variables, columns and tags, which may be compared
/// with words in quotes.
class Where {
 public:
  /// Appends what the formula needs to `wanted`.
  Where(const std::string& text, std::vector<Wanted>& wanted);

  /// Excludes the rows for which it is false or unknown.
  void apply(Grid& grid, Reading& reading) const;

 private:
  std::string formula_;  // With wanted[i] as vi, and words as numbers.
  int first_ = 0;        // Its series are the last of the wanted.
  std::map<std::string, double> words_;
};

}  // namespace inlier::data
