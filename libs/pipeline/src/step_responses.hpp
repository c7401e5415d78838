#pragma once

#include "inlier/report/step_response.hpp"
#include "study.hpp"
#include "world.hpp"

namespace inlier {

/// How the policy takes the first few targets up and down, in the held-out members without noise.
/// A set-point steps from rest. Any other target is approached from a logged row far from it.
std::vector<StepResponse> step_responses(const Study& study, const World& world, Policy& policy);

/// Adds a caution where the policy ends far from a new set-point.
void judge_tracking(const std::vector<StepResponse>& responses, const Spec& spec, Verdict& verdict);

Json json_of(const std::vector<StepResponse>& responses, const Spec& spec);

}  // namespace inlier
