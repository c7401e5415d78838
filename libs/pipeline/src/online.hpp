#pragma once

#include "inlier/pipeline/pipeline.hpp"

namespace inlier {

/// run() for a config with `env`: the agent learns, and is scored, on the plant itself.
Json run_online(const Config& config, const std::filesystem::path& out, const Session& session);

}  // namespace inlier
