// The few members of the interfaces that have a body.
#include <nlohmann/json.hpp>

#include "inlier/core/agent.hpp"

namespace inlier {

Outcome::Outcome(const Spec& spec, int lanes)
    : next(Matrix::Zero(lanes, spec.state_size())),
      reward(lanes),
      penalty(lanes),
      outside(lanes),
      end(lanes) {}

FunctionPolicy FunctionPolicy::uniform(const Spec& spec, Rng rng) {
  return FunctionPolicy([bounds = spec.actions, rng](const History&, Rows actions) mutable {
    for (int j = 0; j < actions.cols(); ++j) {
      for (float& action : actions.col(j))
        action = static_cast<float>(rng.uniform(bounds[j].low, bounds[j].high));
    }
  });
}

Json Agent::choices() const { return Json::object(); }

}  // namespace inlier
