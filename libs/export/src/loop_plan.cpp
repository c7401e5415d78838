#include "loop_plan.hpp"

#include <algorithm>

namespace inlier::exports {

using graph::Node;
using graph::Op;

LoopPlan::LoopPlan(const graph::Graph& graph, const graph::Function& function)
    : order(graph.needed_for(function.outputs)), stored(graph.nodes().size()) {
  constexpr int kDeepest = 12;  // Compilers need only take 63 levels of brackets.
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<int> uses(nodes.size());
  std::vector<bool> reread(nodes.size());
  for (const int id : function.outputs) ++uses[id];
  for (const int id : order) {
    const Node& node = nodes[id];
    for (const int arg : node.args) {
      ++uses[arg];
      const bool once_each = graph::is_elementwise(node.op)
                                 ? nodes[arg].size() == node.size()
                                 : node.op == Op::row_sum || node.op == Op::concat;
      if (!once_each) reread[arg] = true;
    }
  }
  std::vector<int> depth(nodes.size());
  for (const int id : order) {
    const Node& node = nodes[id];
    if (node.op == Op::input || node.op == Op::constant || node.op == Op::view) continue;
    for (const int arg : node.args) depth[id] = std::max(depth[id], depth[arg] + 1);
    stored[id] =
        !graph::is_elementwise(node.op) || uses[id] > 1 || reread[id] || depth[id] > kDeepest;
    if (stored[id]) depth[id] = 0;
  }
}

}  // namespace inlier::exports
