#pragma once

#include "inlier/loops/linear_plant.hpp"
#include "inlier/loops/own_moves.hpp"
#include "test_cost.hpp"

namespace inlier {

inline constexpr int kLeastHolds = 100;  ///< In a test.

/// One signal, with the step responses [steps, width] that it is sized by.
struct Channel {
  TestPlan::Signal signal;
  const LoggedLoop* loop = nullptr;
  Eigen::MatrixXd likely;
  Eigen::MatrixXd cautious;
};

/// How the plant would answer a test signal, from the best evidence that the logs hold.
class ChannelResponses {
 public:
  /// All but `rng` outlive it.
  ChannelResponses(const TestedPlant& plant, const TestOptions& options, const TestCost& cost,
                   const std::optional<std::vector<OwnMoves>>& own, Rng rng);

  /// Fills in both responses, and the signal's basis and hold.
  void estimate(Channel& channel) const;

 private:
  bool take_fitted_response(Channel& channel) const;
  bool take_plausible_responses(Channel& channel) const;
  void guess(Channel& channel) const;
  [[nodiscard]] int hold_or(int steps) const;

  const TestedPlant& plant_;
  const TestOptions& options_;
  const Spec& spec_;
  const TestCost& cost_;
  const std::optional<std::vector<OwnMoves>>& own_;
  LinearPlant::Input input_;
  Rng rng_;
  std::optional<LinearPlant> fitted_;
};

}  // namespace inlier
