#pragma once

#include <string>
#include <vector>

#include "inlier/core/graph.hpp"

namespace inlier::exports {

/// The constants of these functions, and each as `NAME_graph_FUNCTION(inputs..., outputs...)` over
/// arrays of float. They need <math.h>.
std::string c_functions(const graph::Graph& graph, const std::vector<std::string>& functions,
                        const std::string& name);

/// A literal that C99 and C++11 read back as the same value.
std::string c_number(double value);

}  // namespace inlier::exports
