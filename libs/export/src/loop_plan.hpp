#pragma once

#include <vector>

#include "inlier/core/graph.hpp"

namespace inlier::exports {

/// How a language of loops and arrays computes one function of a graph. A chain of element-wise
/// operations becomes one expression in one loop, and only the other nodes get an array.
struct LoopPlan {
  LoopPlan(const graph::Graph& graph, const graph::Function& function);

  std::vector<int> order;  ///< Every node that is needed.
  /// By node: whether it is computed into an array. Inputs, constants and views never are; a view
  /// reads the array, the input or the constant under it.
  std::vector<bool> stored;
};

}  // namespace inlier::exports
