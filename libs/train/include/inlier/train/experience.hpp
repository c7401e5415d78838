#pragma once

#include <functional>
#include <optional>

#include "inlier/core/agent.hpp"
#include "inlier/core/features.hpp"
#include "inlier/train/collector.hpp"
#include "inlier/train/replay.hpp"

namespace inlier {

/// The features for a policy on this problem, scaled by its logs where it has any.
Features features_for(const Problem& problem);

/// Rewards as a value learner wants them, whatever their units and offset.
class RewardScale {
 public:
  /// The logged rewards' span is this many of the learner's units.
  static constexpr double kSpan = 1.6;

  explicit RewardScale(const Problem& problem);

  [[nodiscard]] float reward(float given, End end) const {
    return factor_ * (given - (end == End::terminated ? mean_for_ever_ : mean_));
  }
  [[nodiscard]] float penalty(float given) const { return factor_ * given; }

 private:
  float factor_;
  float mean_;
  // An ended episode earns nothing more, so centring must also take the mean off all of that.
  float mean_for_ever_;
};

/// What an off-policy agent needs around its update: it steps the problem's environment and stores
/// transitions as features, actions in [-1, 1] and scaled rewards.
class Experience {
 public:
  /// Writes actions [lanes, m] in [-1, 1] for features [lanes, F].
  using Explore = std::function<void(ConstRows features, Rows actions)>;

  /// Other features and actions than those, for an agent that has its own.
  struct Coding {
    int window = 1;
    int features = 0;
    int actions = 0;
    std::function<void(const History& history, Rows features)> encode;
    /// To the plant's actions, in the log's units.
    std::function<void(ConstRows actions, Rows commands)> decode;
  };

  Experience(const Problem& problem, int lanes, std::int64_t capacity, Rng rng,
             std::optional<Coding> coding = std::nullopt);

  [[nodiscard]] const Features& features() const { return features_; }
  /// Environment steps so far, over all lanes.
  [[nodiscard]] std::int64_t steps() const { return steps_; }

  /// One step of every lane. `share` is how much of training is done, for the penalty's schedule.
  void collect(const Explore& explore, double share, Metrics& metrics);
  /// The batch's reward() comes with the penalty taken off, at its present weight.
  void sample(Rng& rng, Transitions& batch) const;

  void checkpoint(Checkpoint& keep);

 private:
  void weigh_penalty(const Outcome& outcome, double share, Metrics& metrics);

  Features features_;
  ActionScale action_scale_;
  Coding coding_;
  std::vector<bool> discrete_;
  RewardScale reward_scale_;
  PenaltySchedule schedule_;
  Collector collector_;
  Replay replay_;
  Transitions newest_;
  Matrix actions_;
  std::int64_t steps_ = 0;
  double share_ = 0;
  double penalty_weight_;
};

}  // namespace inlier
