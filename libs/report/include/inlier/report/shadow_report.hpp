#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/verdict.hpp"

namespace inlier {

/// What the page of a replay in shadow shows.
struct ShadowReport {
  static constexpr const char* kTitle = "The policy in shadow";

  const Dataset* logs = nullptr;
  std::vector<std::string> notes;
  Verdict verdict;
  std::vector<std::uint8_t> outside;  ///< For every row.

  std::vector<std::int64_t> rows;
  Matrix actions;  ///< [rows, m]: what the policy would have done.

  std::vector<std::int64_t> forecast_rows;
  Eigen::MatrixXd misses;  ///< [forecast_rows, n], in multiples of the usual error.
};

/// One self-contained HTML page, of the first few columns of each kind.
std::string render_shadow_report(const ShadowReport& shadow);

}  // namespace inlier
