#include "test_cost.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace inlier {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::int64_t kMostRows = 20'000;
// Of the way from an observation's mean to its limit: what a test gets where the logs leave less.
constexpr double kLeastRoom = 0.1;

// White noise on a sensor is no error of the plant's, and would make a rise look small.
double share_without_noise(const VectorXd& errors) {
  const Eigen::Index count = errors.size() - 2;
  const VectorXd moves = errors.tail(count + 1) - errors.head(count + 1);
  const double noise = -moves.head(count).dot(moves.tail(count));
  return std::clamp(1 - noise / errors.squaredNorm(), 0.25, 1.0);
}

}  // namespace

TestCost::TestCost(const TestedPlant& plant)
    : plant_(plant), logs_(excerpt(plant.logs, whole(plant.logs), 1, kMostRows).first) {
  const Spec& spec = logs_.spec;
  for (const Target& target : spec.targets) held_[target.observation] = target;
  for (const LoggedLoop& loop : plant.loops) held_[loop.law.target.observation] = loop.law.target;
  if (held_.empty()) {
    for (int y = 0; y < spec.observation_size(); ++y)
      held_[y] = {.observation = y, .offset = spec.observations[y].mean};
  }
  for (const TestedPlant::Limit& limit : plant.limits) rooms_.push_back(room_within(limit));
  if (!plant.mean_reward) return;
  logged_reward_ = plant.mean_reward(logs_);
  Dataset on_target = logs_;
  for (Eigen::Index row = 0; row < logs_.rows.rows(); ++row) {
    for (const Target& target : spec.targets)
      on_target.rows(row, target.observation) = static_cast<float>(target.in(logs_.window(row, 1)));
  }
  shortfall_ = plant.mean_reward(on_target) - logged_reward_;
}

TestCost::Room TestCost::room_within(const TestedPlant::Limit& limit) {
  const Variable& variable = logs_.spec.observations[limit.observation];
  const auto room = [&](double left, double from_mean) {
    if (left >= kLeastRoom * from_mean) return left;
    notes.push_back(fmt::format(
        "{} was logged from {:.4g} to {:.4g}, at or near its limit, so the plant may cross that "
        "during the test too. `inlier live` then stops the plan.",
        variable.name, variable.low, variable.high));
    return kLeastRoom * std::max(from_mean, variable.deviation);
  };
  return {limit.observation, room(variable.low - limit.low, variable.mean - limit.low),
          room(limit.high - variable.high, limit.high - variable.mean)};
}

VectorXd TestCost::errors(int observation) const {
  const Target& target = held_.at(observation);
  return target.offset + target.slope * logs_.rows.col(target.source).cast<double>().array() -
         logs_.rows.col(observation).cast<double>().array();
}

// Each of these two averages over the effect and its opposite, so that chance likeness cancels.
double TestCost::rise_of_error(int observation, const MatrixXd& effect) const {
  const VectorXd logged = errors(observation);
  if (logged.isZero(0)) return 0;
  VectorXd added = effect.col(observation);
  const auto rise = [&] {
    return logged.cwiseAbs().cwiseMax(added.cwiseAbs()).sum() / logged.cwiseAbs().sum() - 1;
  };
  // The error may be measured from today's set-point, or from the one that the test has moved.
  double most = rise();
  if (const Target& target = held_.at(observation); target.slope != 0) {
    added -= target.slope * effect.col(target.source);
    most = std::max(most, rise());
  }
  return most / share_without_noise(logged);
}

double TestCost::reward_lost(const MatrixXd& effect) const {
  Dataset tested = logs_;
  double lost = logged_reward_;
  for (const float sign : {-1.0F, 1.0F}) {
    tested.rows = logs_.rows + sign * effect.cast<float>();
    lost -= plant_.mean_reward(tested) / 2;
  }
  return lost;
}

TestPlan::Cost TestCost::of(const MatrixXd& effect) const {
  TestPlan::Cost cost;
  for (const auto& [observation, target] : held_)
    cost.error_rise = std::max(cost.error_rise, rise_of_error(observation, effect));
  if (plant_.mean_reward) cost.reward = reward_lost(effect);
  return cost;
}

std::string TestCost::objection(const MatrixXd& effect, double error_rise) const {
  const std::vector<Variable>& observations = logs_.spec.observations;
  // As if its peak fell on the worst logged moment.
  for (const auto& [observation, below, above] : rooms_) {
    if (effect.col(observation).cwiseAbs().maxCoeff() > std::min(below, above))
      return "the limit on " + observations[observation].name;
  }
  for (const auto& [observation, target] : held_) {
    if (rise_of_error(observation, effect) > error_rise)
      return "the error of " + observations[observation].name;
  }
  if (shortfall_ > 0 && reward_lost(effect) > error_rise * shortfall_) return "the reward";
  return {};
}

}  // namespace inlier
