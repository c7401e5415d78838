#pragma once

#include "inlier/pipeline/pipeline.hpp"

namespace inlier {

/// Scores the runs' controllers against the first one's, in the same models and from the same
/// starts. The models are the last run's, or else are fitted to `logs` with that run's config.
Json compare(const std::vector<std::filesystem::path>& folders,
             const std::vector<std::string>& logs, const Session& session,
             const Registry& registry);

}  // namespace inlier
