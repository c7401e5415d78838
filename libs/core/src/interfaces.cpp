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

Json Agent::choices() const { return Json::object(); }

}  // namespace inlier
