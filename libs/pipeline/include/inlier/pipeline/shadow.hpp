#pragma once

#include "inlier/pipeline/finished_run.hpp"

namespace inlier {

struct Shadow {
  /// `data`, `notes`, `verdict` (`ok` or `caution`), `actions`, `outside` and `drift`.
  Json summary;
  std::string page;
};

/// Replays new logs beside a run's policy and world model. Each of `setpoints` is NAME=VALUE or
/// NAME=COLUMN. One that is not named is read from the column of its name, if there is one.
Shadow shadow(const std::filesystem::path& folder, const NewLogs& logs,
              const std::vector<std::string>& setpoints, const Registry& registry);

}  // namespace inlier
