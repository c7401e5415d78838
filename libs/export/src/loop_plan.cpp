#include "loop_plan.hpp"

#include <algorithm>
#include <map>
#include <ranges>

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

WorkArea::WorkArea(const graph::Graph& graph, const graph::Function& function, const LoopPlan& plan,
                   const std::vector<int>& sequence)
    : offsets(graph.nodes().size()) {
  const std::vector<Node>& nodes = graph.nodes();
  const auto end = static_cast<int>(sequence.size());
  std::vector<int> turn(nodes.size());
  for (int i = 0; i < end; ++i) turn[sequence[i]] = i;
  // A node that is not stored reads its arguments whenever it is read itself.
  std::vector<int> last_read(nodes.size());
  for (const int id : function.outputs) last_read[id] = end;
  for (const int id : std::views::reverse(plan.order)) {
    for (const int arg : nodes[id].args)
      last_read[arg] = std::max(last_read[arg], plan.stored[id] ? turn[id] : last_read[id]);
  }
  std::map<int, int> live;  // Nodes, by offset.
  for (const int id : sequence) {
    std::erase_if(live, [&](const auto& entry) { return last_read[entry.second] < turn[id]; });
    int free = 0;
    for (const auto& [offset, other] : live) {
      if (offset - free >= nodes[id].size()) break;
      free = offset + nodes[other].size();
    }
    live[free] = id;
    offsets[id] = free;
    size = std::max(size, free + nodes[id].size());
  }
}

}  // namespace inlier::exports
