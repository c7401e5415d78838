#pragma once

#include "inlier/report/step_response.hpp"
#include "study.hpp"
#include "world.hpp"

namespace inlier {

/// How the policy takes the first few targets up and down, in the held-out members without noise.
/// A set-point steps from rest. Any other target is approached from a logged row far from it.
std::vector<StepResponse> step_responses(const Study& study, const World& world, Policy& policy);

Json json_of(const std::vector<StepResponse>& responses, const Spec& spec);

}  // namespace inlier
