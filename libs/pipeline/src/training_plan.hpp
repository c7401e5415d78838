#pragma once

#include "inlier/pipeline/config.hpp"
#include "prepared_logs.hpp"

// How long and how much a policy trains, where the config leaves that open.
namespace inlier {

RolloutOptions planned_rollouts(const Config& config, const PreparedLogs& logs,
                                const FittedModels& models, double move_cost);

/// For a policy that sees `history` rows. It has no updates where slopes do not serve.
Polish::Options planned_polish(const Config& config, const FittedModels& models, int history);

}  // namespace inlier
