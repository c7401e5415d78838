#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inlier/loops/step_test.hpp"
#include "inlier/pipeline/config.hpp"

namespace inlier {

struct PlannedTest {
  std::string csv;  ///< A column for each signal, under its name, and a row a step.
  /// `rows`, `seconds`, `signals`, `cost`, `aims` and `notes`.
  Json summary;
};

/// `source` is a config, to which `settings` apply, or a finished run. A run's test is sized to
/// settle what its verdict left open.
PlannedTest plan_step_test(const std::filesystem::path& source,
                           const std::vector<std::string>& settings, TestOptions options,
                           const Registry& registry);

}  // namespace inlier
