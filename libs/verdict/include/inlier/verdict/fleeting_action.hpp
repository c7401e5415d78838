#pragma once

#include <optional>

#include "inlier/core/verdict.hpp"
#include "inlier/report/model_report.hpp"
#include "inlier/verdict/model_doubt.hpp"

// Where the logged controller answered an upset that the log lacks, its moves look like a test. The
// plant is held all the same, so a model learns that they have no lasting effect.
namespace inlier {

/// The name of an action that is meant to hold a target, and whose modelled effect fades or turns.
std::optional<std::string> fleeting_action(std::span<const ModelReport::Response> responses,
                                           const FittedModels& models, const Part& part);

/// The same in the mended model. One with too short a window cannot show that an effect fades.
std::optional<std::string> fleeting_action(const ModelDoubt& doubt, const FittedModels& models,
                                           const Part& part);

void judge_fleeting(const std::string& action, Verdict& verdict);

}  // namespace inlier
