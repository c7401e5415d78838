#pragma once

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"
#include "inlier/core/json.hpp"
#include "inlier/report/model_report.hpp"

// What a world model says of its plant, and what it leaves unexplained.
namespace inlier {

/// Steps each action, then each disturbance, from a few starts in `part`. Of many inputs, only the
/// first are stepped.
std::vector<ModelReport::Response> input_responses(const Dynamics& model, const Dataset& data,
                                                   const Part& part);

/// The longest that any action takes to first move an observation.
int longest_dead_time(std::span<const ModelReport::Response> responses, const Spec& spec);
/// The longest that an action's response takes to settle; 0 if none does.
int longest_settling_time(std::span<const ModelReport::Response> responses, const Spec& spec);

/// Fills the report's `residuals` and `chance_correlation`, from the rows of `part`.
void test_residuals(const Dynamics& model, const Dataset& data, const Part& part,
                    ModelReport& report);

/// Fills the report's families, from the JSON that kFamiliesFile describes.
void read_families(const Json& families, ModelReport& report);

/// The band's coverage and the responses' figures, for the summary.
Json json_of(const ModelReport& report, const Spec& spec);

}  // namespace inlier
