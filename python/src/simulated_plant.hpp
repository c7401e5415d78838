#pragma once

#include <memory>
#include <vector>

#include "inlier/envs/plant.hpp"
#include "single_lane.hpp"

namespace inlier::python {

/// A built-in plant in one endless episode, with the controller that it is logged under.
class SimulatedPlant {
 public:
  using Values = std::vector<float>;

  SimulatedPlant(const Registry::Environments::Recipe& recipe, std::uint64_t seed)
      : lane_(recipe),
        twin_(recipe.make(1)),
        controller_(logging_controller(*twin_)),
        rng_(Rng(seed).fork("controller")),
        state_(lane_.reset(seed, /*anew=*/false)) {}

  [[nodiscard]] const Spec& spec() const { return lane_.spec(); }
  [[nodiscard]] Values readings() const { return {state_.begin(), state_.end()}; }

  /// Its own controller's answer to the readings. Call it once a step.
  Values own_action() {
    Values action(spec().action_size());
    controller_->act(readings(), rng_, action);
    return action;
  }
  /// Its own controller forgets what it has integrated.
  void restart_controller() { controller_ = logging_controller(*twin_); }

  void step(const Values& action) {
    if (std::ssize(action) != spec().action_size())
      throw InputError("expected {} actions, not {}.", spec().action_size(), action.size());
    state_ =
        std::get<0>(lane_.step(Eigen::Map<const Matrix>(action.data(), 1, std::ssize(action))));
  }

 private:
  SingleLane lane_;
  std::unique_ptr<Environment> twin_;  // Only asked for controllers.
  std::unique_ptr<LoggingController> controller_;
  Rng rng_;
  Vector state_;
};

}  // namespace inlier::python
