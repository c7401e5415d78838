#pragma once

namespace inlier::cli {

/// From now on SIGINT and SIGTERM ask the job to stop. If it has not within two seconds, the
/// process exits with 130 anyway, which is safe because every file is replaced in one step.
void catch_interrupts();

/// Throws Interrupted if one has come.
void stop_if_interrupted();

}  // namespace inlier::cli
