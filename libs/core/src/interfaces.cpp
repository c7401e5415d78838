// The few members of the interfaces that have a body.
#include <nlohmann/json.hpp>

#include "inlier/core/agent.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/world_model.hpp"

namespace inlier {

Outcome::Outcome(const Spec& spec, int lanes)
    : next(Matrix::Zero(lanes, spec.state_size())),
      reward(lanes),
      penalty(lanes),
      outside(lanes),
      end(lanes) {}

int longest_window(std::span<const std::shared_ptr<const Dynamics>> members) {
  int longest = 1;
  for (const auto& member : members) longest = std::max(longest, member->window());
  return longest;
}

double uniform_in(const Variable& action, Rng& rng) {
  const Band band = action.is_discrete() ? action.bands[rng.index(std::ssize(action.bands))]
                                         : Band{action.low, action.high};
  return rng.uniform(band.low, band.high);
}

FunctionPolicy FunctionPolicy::uniform(const Spec& spec, Rng rng) {
  return FunctionPolicy([bounds = spec.actions, rng](const History&, Rows actions) mutable {
    for (int j = 0; j < actions.cols(); ++j) {
      for (float& action : actions.col(j)) action = static_cast<float>(uniform_in(bounds[j], rng));
    }
  });
}

graph::Value FunctionPolicy::describe(graph::Value /*rows*/) const {
  throw Error("a policy that is only a function cannot be exported");
}

graph::Graph graph_of(const Policy& policy, const Spec& spec) {
  graph::Graph copy;
  const graph::Value rows = copy.input("rows", policy.window(), spec.width());
  const graph::Value action = policy.describe(rows);
  if (action.rows() != 1 || action.cols() != spec.action_size()) {
    throw Error("a policy describes its action as [{}, {}], where [1, {}] was expected",
                action.rows(), action.cols(), spec.action_size());
  }
  copy.define("act", {rows}, {action});
  return copy;
}

int window_of(const graph::Graph& policy) {
  return policy.nodes()[policy.function("act").inputs.at(0)].rows;
}

Json Agent::choices() const { return Json::object(); }

Json WorldModel::choices() const { return Json::object(); }

}  // namespace inlier
