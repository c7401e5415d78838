#pragma once

#include "inlier/core/registry.hpp"
#include "inlier/pipeline/builtins.hpp"

namespace inlier::cli {

/// The whole `inlier` program, over the kinds in `registry`. Returns its exit status: 0 done, 2 bad
/// input or usage, 3 done with the verdict do-not-deploy, 130 interrupted, and 1 for anything else.
int run(int argc, const char* const* argv, const Registry& registry);

}  // namespace inlier::cli
