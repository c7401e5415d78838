#pragma once

#include <string>

namespace inlier {

/// A user's formula as the evaluator should get it. Throws InputError, starting with `source`, for
/// one that is too long, or would parse and mean something else: `x = 1`, `x**2`, `45 < T < 55`.
std::string checked_formula(const std::string& text, const std::string& source);

}  // namespace inlier
