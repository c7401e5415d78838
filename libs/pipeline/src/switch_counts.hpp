#pragma once

#include "inlier/core/json.hpp"
#include "inlier/report/run_report.hpp"

namespace inlier {

/// How often each discrete action starts in the report's rollouts, and in its logs. It goes into
/// the report's notes, and into the summary as `starts`.
void show_starts(RunReport& report, Json& summary);

}  // namespace inlier
