#pragma once

#include <map>

#include "inlier/loops/step_test.hpp"

namespace inlier {

/// What a test would have cost during the logs. Its effect is added to the logged rows, so the
/// real disturbances and the real reward count.
class TestCost {
 public:
  explicit TestCost(const TestedPlant& plant);

  /// A sample of the logs.
  [[nodiscard]] const Dataset& logs() const { return logs_; }
  /// Where an observation should have been less where it was, in each row of logs().
  [[nodiscard]] Eigen::VectorXd errors(int observation) const;

  /// effect: [rows of logs(), width].
  [[nodiscard]] TestPlan::Cost of(const Eigen::MatrixXd& effect) const;
  /// What such an effect would break, in a few words; empty if nothing.
  [[nodiscard]] std::string objection(const Eigen::MatrixXd& effect, double error_rise) const;

  /// On limits that the logs themselves come close to.
  std::vector<std::string> notes;

 private:
  // How far a test may move an observation down and up.
  struct Room {
    int observation;
    double below;
    double above;
  };

  [[nodiscard]] Room room_within(const TestedPlant::Limit& limit);
  [[nodiscard]] double rise_of_error(int observation, const Eigen::MatrixXd& effect) const;
  [[nodiscard]] double reward_lost(const Eigen::MatrixXd& effect) const;

  const TestedPlant& plant_;
  Dataset logs_;
  std::map<int, Target> held_;  // By observation: those whose error counts.
  std::vector<Room> rooms_;
  double logged_reward_ = 0;
  double shortfall_ = 0;  // From the reward with every target met.
};

}  // namespace inlier
