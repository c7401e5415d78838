#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "inlier/core/agent.hpp"

namespace inlier {

/// Runs Agostini and Celaya's experiment with their settings and with ours. Writes report.html and
/// results.json in `out`, and returns the table as text. `threads` changes no result, and
/// `on_progress` is called on the caller's thread.
std::string reproduce_gmm_q(const std::filesystem::path& out, bool quick, std::uint64_t seed,
                            int threads, const std::function<void(const Progress&)>& on_progress);

}  // namespace inlier
