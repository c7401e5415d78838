#pragma once

#include <string>
#include <vector>

#include "inlier/core/json.hpp"
#include "inlier/report/page.hpp"

namespace inlier::report {

struct CaptionedTable {
  std::string caption;
  Table table;
};

/// A summary's `loops`, for a page or a terminal: the controllers side by side, and then today's
/// settings beside the retuned ones, for each action.
std::vector<CaptionedTable> loop_tables(const Json& loops);

}  // namespace inlier::report
