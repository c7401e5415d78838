#pragma once

#include <memory>
#include <optional>
#include <string>

#include "inlier/core/agent.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/density/region.hpp"

namespace inlier {

/// Where the logged rewards lie. Penalties are sized by it, so they need no tuning to its units.
struct RewardRange {
  double mean = 0;
  double span = 1;  ///< The 99% quantile less the 1% quantile; positive.
  double worst = 0;

  /// `rewards` are finite, and not empty.
  static RewardRange of(std::vector<double> rewards);
};

/// The config's `penalty` object.
struct PenaltyOptions {
  std::string kind = "graded";
  std::optional<double> size;
  std::string schedule = "ramp";
  std::optional<double> move_cost;
  void keys(Keys& key);

  [[nodiscard]] PenaltySchedule parsed_schedule() const;
  /// `size`, or else the one that suits this kind and these rewards.
  [[nodiscard]] double size_for(const RewardRange& rewards, double discount) const;
};

/// The move cost that suits these logs: none where the logged actions jump about freely, and
/// higher the less they move.
double move_cost_for(const Dataset& data, const Part& part, const RewardRange& rewards);

/// Adds Outcome::penalty and Outcome::outside for each next state, and takes the move cost off the
/// reward. A reward that is not finite becomes the worst logged one.
std::unique_ptr<Environment> penalised(std::unique_ptr<Environment> inner, int lanes,
                                       std::shared_ptr<const Region> region,
                                       const PenaltyOptions& options, const RewardRange& rewards,
                                       double discount);

/// What a learner gets from such an environment, its reward less its penalty, for any next state.
Reward penalised_reward(const Spec& spec, Reward reward, int lanes,
                        std::shared_ptr<const Region> region, const PenaltyOptions& options,
                        const RewardRange& rewards);

}  // namespace inlier
