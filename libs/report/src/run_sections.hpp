#pragma once

#include "inlier/report/page.hpp"
#include "inlier/report/run_report.hpp"

namespace inlier::report {

// The longer sections of a run's page. Each adds nothing where the run has nothing for it.
void add_coverage(Page& page, const RunReport& run);
void add_responses(Page& page, const RunReport& run);
void add_step_responses(Page& page, const RunReport& run);
void add_forecasts(Page& page, const RunReport& run);
void add_model(Page& page, const RunReport& run);
void add_learning(Page& page, const RunReport& run);

}  // namespace inlier::report
