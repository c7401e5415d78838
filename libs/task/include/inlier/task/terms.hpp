#pragma once

#include <string>
#include <vector>

namespace inlier {

/// The terms of a sum, each as an expression with its sign. Any other expression is one term.
std::vector<std::string> terms_of(std::string expression);

}  // namespace inlier
