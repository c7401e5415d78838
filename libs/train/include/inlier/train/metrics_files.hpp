#pragma once

#include <filesystem>

#include "inlier/core/metrics.hpp"

namespace inlier {

// Each writes the whole of `metrics`, so a resumed run needs nothing more. The same curves give
// the same bytes.

/// A `step` column, then one for each tag, with an empty cell where a tag has no value.
void write_metrics_csv(const Metrics& metrics, const std::filesystem::path& path);

/// One event file in `folder`, which is made if need be. Events carry no time of day. Points at
/// later steps are appended in place, so a live TensorBoard follows; any other change replaces it.
void write_tensorboard(const Metrics& metrics, const std::filesystem::path& folder);

}  // namespace inlier
