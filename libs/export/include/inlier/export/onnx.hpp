#pragma once

#include <string>

#include "inlier/controller/controller.hpp"

namespace inlier::exports {

/// The bytes of a policy.onnx:
/// observation[B, inputs], state[B, S] -> action[B, m], alarms[B], next_state[B, S].
std::string onnx(const Controller& controller);

/// Its companion for a hand-over: observation, state, action -> alarms, next_state.
std::string onnx_observer(const Controller& controller);

}  // namespace inlier::exports
