#include "inlier/controller/graph_policy.hpp"

#include <algorithm>

namespace inlier {

GraphPolicy::GraphPolicy(std::shared_ptr<const graph::Graph> policy, const Spec& spec)
    : policy_(std::move(policy)), act_(*policy_, "act"), scale_(spec) {}

void GraphPolicy::act(const History& history, Rows actions) {
  for (int lane = 0; lane < history.lanes(); ++lane) {
    history.recall(lane, act_.input(0));
    act_.run();
    for (int j = 0; j < actions.cols(); ++j)
      actions(lane, j) = std::clamp(act_.output(0)[j], scale_.low[j], scale_.high[j]);
  }
}

graph::Value GraphPolicy::describe(graph::Value rows) const {
  return rows.graph().call(*policy_, "act", {rows})[0];
}

}  // namespace inlier
