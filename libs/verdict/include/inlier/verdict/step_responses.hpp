#pragma once

#include "inlier/core/verdict.hpp"
#include "inlier/report/step_response.hpp"
#include "inlier/world_model/fitted_models.hpp"

namespace inlier {

/// How the policy takes the first few targets up and down, in the held-out members without noise.
/// A set-point steps from rest. Any other target is approached from a logged row far from it.
std::vector<StepResponse> step_responses(const FittedModels& models, const Split& split,
                                         Policy& policy);

/// Adds a caution where the policy ends far from a new set-point.
void judge_tracking(const std::vector<StepResponse>& responses, const Spec& spec, Verdict& verdict);

Json json_of(const std::vector<StepResponse>& responses, const Spec& spec);

}  // namespace inlier
