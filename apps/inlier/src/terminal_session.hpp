#pragma once

#include "inlier/pipeline/pipeline.hpp"

namespace inlier::cli {

/// A session that shows progress on standard error until it is destroyed, and that SIGINT and
/// SIGTERM ask to stop. If it has not stopped within 1.5 seconds the process exits with 130 anyway,
/// which is safe because every file is replaced in one step.
Session terminal_session(const Hardware& hardware);

/// Throws Interrupted if such a session was asked to stop.
void stop_if_interrupted();

void print_report_path(const std::filesystem::path& folder);

}  // namespace inlier::cli
