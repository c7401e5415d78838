#pragma once

#include <string>
#include <vector>

#include "inlier/core/trend.hpp"
#include "inlier/core/verdict.hpp"

namespace inlier {

/// One self-contained HTML page: each column's trend, with what was left out of it and why.
std::string render_logs_report(const std::vector<Trend>& trends,
                               const std::vector<std::string>& notes, const Verdict& verdict);

}  // namespace inlier
