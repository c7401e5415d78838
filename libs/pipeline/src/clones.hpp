#pragma once

#include "prepared_logs.hpp"
#include "run_writer.hpp"

namespace inlier {

/// Copies of the logged controller.
struct Clones {
  Trained usual;  ///< Its deliberate actions, or its likeliest levels.
  /// Its mean actions, where many are random or some are discrete.
  std::optional<graph::Graph> mean;
  void checkpoint(Checkpoint& keep);
};

/// The stage that fits them.
Clones fit_clones(const Config& config, const PreparedLogs& logs, const Problem& problem,
                  RunWriter& writer);

}  // namespace inlier
