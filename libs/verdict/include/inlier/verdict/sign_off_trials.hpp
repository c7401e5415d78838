#pragma once

#include "inlier/report/sign_off.hpp"
#include "inlier/verdict/gain.hpp"

namespace inlier {

/// Fills in the terms, the travel, the paths, the responses, the margins and the failures.
/// `controller` has its safeguards, and `policy` is the same without them.
void run_sign_off_trials(const FittedModels& models, const GainTrial& trial,
                         const Contender& controller, Policy& policy, SignOff& sign_off);

}  // namespace inlier
