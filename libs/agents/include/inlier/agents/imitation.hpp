#pragma once

#include <memory>

#include "inlier/core/agent.hpp"

namespace inlier {

/// A clone with the logged controller's randomness put back: what that controller is taken to do.
/// At each step it draws a logged row. Where the clone was far off there, the action was a random
/// one, and is repeated. Otherwise the clone's small error is added to its action.
class Imitation final : public Policy {
 public:
  struct Errors {
    /// At rows of `problem.training`.
    Errors(Policy& clone, const Problem& problem);

    /// Of the logged actions. Above StrayTargets::kMostShare there is no rule to tell them from.
    double random_share = 0;
    Matrix values;  ///< [count, m]: the logged action if it was random, and else the error.
    std::vector<bool> random;
    std::vector<Variable> actions;
  };

  Imitation(std::unique_ptr<Policy> clone, std::shared_ptr<const Errors> errors, Rng rng)
      : clone_(std::move(clone)), errors_(std::move(errors)), rng_(rng) {}

  [[nodiscard]] int window() const override { return clone_->window(); }
  void act(const History& history, Rows actions) override;
  /// Throws: it cannot be exported.
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;

 private:
  std::unique_ptr<Policy> clone_;
  std::shared_ptr<const Errors> errors_;
  Rng rng_;
};

/// A law with what the logs added to it, such as a test signal. Each lane replays the law's errors
/// from a random logged row on, in their order, so that a step that was taken back is taken back.
class Retested final : public Policy {
 public:
  /// [count, m]: the errors of `law` over stretches of `problem.training`.
  static std::shared_ptr<const Matrix> additions(Policy& law, const Problem& problem);

  Retested(std::unique_ptr<Policy> law, std::shared_ptr<const Matrix> additions, const Spec& spec,
           Rng rng)
      : law_(std::move(law)), additions_(std::move(additions)), actions_(spec.actions), rng_(rng) {}

  [[nodiscard]] int window() const override { return law_->window(); }
  void act(const History& history, Rows actions) override;
  /// Throws: it cannot be exported.
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;

 private:
  std::unique_ptr<Policy> law_;
  std::shared_ptr<const Matrix> additions_;
  std::vector<Variable> actions_;
  Rng rng_;
  std::vector<std::int64_t> places_;  // By lane.
};

}  // namespace inlier
