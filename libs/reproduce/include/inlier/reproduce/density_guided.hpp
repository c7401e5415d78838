#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "inlier/pipeline/pipeline.hpp"

namespace inlier {

struct DensityGuidedOptions {
  /// Small logs, networks and budgets: it shows that the experiment runs, and reproduces nothing.
  bool quick = false;
  std::int64_t seed = 1;  ///< The logs' seed, and the first of the agents'.
  int seeds = 3;
};

/// Runs the experiment of Lantz, Schieder and Tokic with their settings and with our defaults.
/// Writes report.html and results.json in `out`, and returns the table as text. Run again, it
/// resumes.
std::string reproduce_density_guided(const DensityGuidedOptions& options,
                                     const std::filesystem::path& out, const Session& session);

}  // namespace inlier
