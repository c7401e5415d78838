#pragma once

#include "inlier/controller/controller.hpp"
#include "inlier/pipeline/config.hpp"
#include "inlier/report/run_report.hpp"
#include "inlier/world_model/fitted_models.hpp"

// What a config and its logs decide about the controller, the policy aside.
namespace inlier {

/// With the ranges that the user gave, which may reach beyond the logs and the limits.
Spec with_given_ranges(const Config& config, Spec spec);

/// Long enough to ride out a dropped sample or two, and short beside any plant's response.
inline constexpr int kHoldSteps = 5;

/// Throws InputError for a safe action beyond its bounds.
void require_reachable_fallback(const Config& config, const Spec& spec);

/// Every safeguard but those that are chosen in the model: the trim and the open safe actions.
Safeguards safeguards_for(const Config& config, const FittedModels& models);

LogUnits log_units(const Config& config, const Spec& spec, double interval);

/// Says in the report what the controller does when a reading fails.
void show_safeguards(const Nameplate& nameplate, RunReport& report);

}  // namespace inlier
