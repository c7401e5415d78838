#pragma once

#include "inlier/core/verdict.hpp"
#include "inlier/world_model/fitted_models.hpp"

// What the region says of the task. Neither reads the dynamics, which need not be fitted yet.
namespace inlier {

/// Adds a caution where the reward is clearly higher somewhere that the logs do not cover.
void check_goal(const FittedModels& models, const Part& learnable, Verdict& verdict);

/// Says which part of each set-point's range the logs cover, and returns those parts by name.
Json check_setpoints(const Task& task, const Region& region, const Part& learnable,
                     Verdict& verdict);

}  // namespace inlier
