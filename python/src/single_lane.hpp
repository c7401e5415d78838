#pragma once

#include <cstdint>
#include <memory>
#include <tuple>

#include "inlier/core/registry.hpp"

namespace inlier::python {

/// An environment one episode at a time, with its history kept inside.
class SingleLane {
 public:
  explicit SingleLane(Registry::Environments::Recipe recipe)
      : recipe_(std::move(recipe)),
        environment_(recipe_.make(1)),
        history_(spec(), 1, std::max(environment_->window(), 2)),  // max_change needs two rows.
        outcome_(spec(), 1) {}

  [[nodiscard]] const Spec& spec() const { return environment_->spec(); }

  /// Returns the first state. With `anew`, earlier episodes have no bearing on it.
  Vector reset(std::uint64_t seed, bool anew) {
    if (anew) environment_ = recipe_.make(1);
    rng_ = Rng(seed);
    environment_->reset(0, rng_, history_);
    return state();
  }

  /// action: [1, m]. Returns the next state, reward, penalty, outside, terminated and truncated.
  std::tuple<Vector, float, float, bool, bool, bool> step(const Matrix& action) {
    history_.choose(action);
    environment_->step(history_, rng_, outcome_);
    history_.push(outcome_.next);
    return {state(),
            outcome_.reward[0],
            outcome_.penalty[0],
            outcome_.outside[0] != 0,
            outcome_.end[0] == End::terminated,
            outcome_.end[0] == End::truncated};
  }

  /// The last step's action, after max_change.
  [[nodiscard]] Vector applied() const {
    return Eigen::Map<const Vector>(history_.action(0, 1).data(), spec().action_size());
  }

 private:
  [[nodiscard]] Vector state() const {
    return Eigen::Map<const Vector>(history_.state(0).data(), spec().state_size());
  }

  Registry::Environments::Recipe recipe_;
  std::unique_ptr<Environment> environment_;
  History history_;
  Outcome outcome_;
  Rng rng_{0};
};

}  // namespace inlier::python
