#pragma once

#include "inlier/pipeline/pipeline.hpp"

namespace inlier::cli {

/// A session that shows progress on standard error until it is destroyed, and that SIGINT and
/// SIGTERM ask to stop. If it has not stopped within two seconds the process exits with 130 anyway,
/// which is safe because every file is replaced in one step.
Session terminal_session(const Hardware& hardware);

void print_report_path(const std::filesystem::path& folder);

}  // namespace inlier::cli
