#pragma once

#include "inlier/agents/unroll.hpp"
#include "inlier/world_model/fitted_models.hpp"

namespace inlier {

/// Whether a policy's return in these models has slopes.
bool has_slopes(const FittedModels& models);

/// `model`, which has one member, under `penalty`. It borrows from `models`.
SmoothPlant smooth_plant(const FittedModels& models, LearnedPlant model,
                         const PenaltyOptions& penalty, int lanes);

}  // namespace inlier
