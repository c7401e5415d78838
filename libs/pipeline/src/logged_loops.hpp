#pragma once

#include <optional>

#include "inlier/data/logs.hpp"
#include "inlier/loops/identify.hpp"
#include "inlier/loops/linear_plant.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier {

/// What ran the plant while it was logged. Its set-points are kept apart from the plant's columns,
/// so that no model of the plant can read them.
struct LoggedLoops {
  /// Reads the config's logs, which it returns without their set-points, and finds the loops.
  Logs read(const Config& config);

  /// The plant's logs with the columns of the task's `spec`. A set-point that was not logged stands
  /// where its observation was held.
  [[nodiscard]] Dataset with_setpoints(const Dataset& plant, const Spec& spec) const;
  /// The laws, following the task's set-points where it has them.
  [[nodiscard]] std::vector<PidLoop> laws(const Spec& spec) const;
  /// Those as one policy, if every action has a loop.
  [[nodiscard]] std::optional<graph::Graph> policy(const Spec& spec) const;

  std::vector<LoggedLoop> loops;           ///< Their columns are the task's.
  std::map<int, Vector> setpoint_columns;  ///< By a set-point's place.
  Json summary;                            ///< By action, as json_of() gives them.
};

/// A loop's settings in both forms, with times in seconds where `interval` is above 0.
Json json_of(const PidLoop& loop, const Spec& spec, double interval);
Json json_of(const Margins& margins, double interval);

}  // namespace inlier
