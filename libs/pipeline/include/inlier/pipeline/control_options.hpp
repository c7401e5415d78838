#pragma once

#include <map>
#include <optional>
#include <vector>

#include "inlier/core/spec.hpp"
#include "inlier/data/options.hpp"

namespace inlier {

/// The config's `setpoints`, `limits` and `fallback`. Columns are numbered within their own list.
struct ControlOptions {
  struct Bounds {
    int observation = 0;
    std::optional<double> min;
    std::optional<double> max;
    std::optional<double> margin;
  };

  std::vector<Variable> setpoints;
  std::vector<Bounds> limits;
  std::map<int, double> max_change;  ///< From `limits`, and from `data.actions`.
  bool has_fallback = false;
  std::map<int, double> safe_action;

  /// Refuses names that `data` lacks or already uses, and reversed bounds.
  void keys(Keys& key, const DataOptions& data);
};

}  // namespace inlier
