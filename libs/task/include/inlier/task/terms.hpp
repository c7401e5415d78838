#pragma once

#include <string>
#include <vector>

#include "inlier/core/environment.hpp"

namespace inlier {

/// The terms of a sum, each as an expression with its sign. Any other expression is one term.
std::vector<std::string> terms_of(std::string expression);

/// One of those, as a reward of its own.
Reward reward_from_term(const std::string& term, const Spec& spec);

}  // namespace inlier
