#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "inlier/pipeline/pipeline.hpp"

// Each runs a paper's experiment with its settings and with ours, writes report.html and
// results.json in `out`, and returns the table as text. The thread count changes no result.
namespace inlier {

struct ReproduceOptions {
  /// Small budgets: it shows that the experiment runs, and reproduces nothing.
  bool quick = false;
  std::int64_t seed = 1;
  std::optional<int> seeds;  ///< Runs for each row of the table.
};

/// Agostini and Celaya.
std::string reproduce_gmm_q(const ReproduceOptions& options, const std::filesystem::path& out,
                            const Session& session);

/// Lantz, Schieder and Tokic. Run again, it resumes.
std::string reproduce_density_guided(const ReproduceOptions& options,
                                     const std::filesystem::path& out, const Session& session);

}  // namespace inlier
