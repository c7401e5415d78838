#pragma once

#include "inlier/world_model/fitted_models.hpp"

namespace inlier {

/// The steps in which a new loop is left to clear the error that it inherits from the logs.
int settling_steps(const FittedModels& models);

/// Rollouts that are longer by settling_steps(), and pay no reward in those. A loop inherits an
/// error once, and beside its own that can be so large as to decide its tuning. Where the plant is
/// started up again and again, rollouts from the start of an episode pay throughout.
FittedModels::MakeEnvironment settled_rollouts(const FittedModels& models,
                                               FittedModels::Members members, const Part& starts,
                                               const PenaltyOptions& penalty, int history);

}  // namespace inlier
