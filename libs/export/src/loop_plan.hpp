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

/// One array for all the stored nodes of a plan, in which a node takes the place of those that are
/// no longer needed.
struct WorkArea {
  /// `sequence` holds the stored nodes in the order in which they are computed.
  WorkArea(const graph::Graph& graph, const graph::Function& function, const LoopPlan& plan,
           const std::vector<int>& sequence);

  std::vector<int> offsets;  ///< By node.
  int size = 0;
};

}  // namespace inlier::exports
