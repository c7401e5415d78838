#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "inlier/train/rollouts.hpp"
#include "inlier/verdict/model_doubt.hpp"

namespace inlier {

/// A controller in a trial.
struct Contender {
  /// A fresh copy, for one thread.
  std::function<std::unique_ptr<Policy>()> make;
  /// Optional: runs it, or a network like it, for `steps` in `member`, and back-propagates its cost
  /// through that member's pull_back().
  std::function<void(std::shared_ptr<const Dynamics> member, Starts starts, int lanes, int steps)>
      trace;
};

/// One controller's mean reward a step, less another's, over `steps` steps.
struct Gain {
  double mean = 0;
  int steps = 0;
  double baseline = 0;  ///< The other's mean reward a step.
  double penalty = 0;   ///< The same difference for the penalty.
  double outside = 0;   ///< The share of the first one's steps that end outside the data.

  // What each source of doubt alone would take from the mean, at 95%.
  double sampling = 0;  ///< Which starts were drawn.
  double members = 0;   ///< How far the members disagree.
  double hostile = 0;   ///< The worst plant that explains the logs about as well.
  double unseen = 0;    ///< Errors of the model that nothing above would show.
  /// What the gain changes by in a model that is mended by its own residuals.
  double mending = 0;
  /// What the logs' test signal costs the baseline, in the model.
  double test_signal = 0;
  /// What `mean` has been moved by: that, and what the logs earned otherwise than their imitation.
  double correction = 0;
  double check = 0;      ///< The doubt about that.
  double unchecked = 0;  ///< An error of the models that those logs could not have shown.
  /// Whether the worst plant was found by its slopes, and not just among random ones.
  bool aimed = false;
  /// Where the models cannot be believed at all: the worst reward that the logs show.
  std::optional<double> worst_reward;

  [[nodiscard]] double model_doubt() const { return std::hypot(members, hostile); }
  [[nodiscard]] double reach() const { return std::hypot(sampling, model_doubt(), unseen); }
  /// The 95% interval. It holds with the correction, with the test signal's part of it, with the
  /// mending, and with none.
  [[nodiscard]] double low() const;
  [[nodiscard]] double high() const;
  /// Two controllers can differ by less than the logs can check the models to.
  void doubt_no_less_than(const Gain& over_logs);
};
void to_json(Json& json, const Gain& gain);

/// Compares controllers with a baseline: from the same starts, with the same noise, in members
/// that they never learned in.
class GainTrial {
 public:
  static constexpr int kLanes = 32;

  /// `batches` of kLanes starts are drawn. `models` and `doubt` outlive it.
  GainTrial(const FittedModels& models, const ModelDoubt& doubt, const Starts& starts, int batches,
            Contender baseline, int threads);

  /// Hand-overs at random rows of `part`, each with the same number of steps after it.
  static Starts hand_overs(const FittedModels& models, const Part& part, int reach);

  [[nodiscard]] Gain gain_of(const Contender& contender) const;
  /// One of those, once the baseline's reward is checked against what the logs earned from these
  /// starts. For a baseline that stands for the logged controller. `tested` is that baseline with
  /// the logs' test signal, if it has none itself.
  [[nodiscard]] Gain over_logs(Gain gain, const std::optional<Contender>& tested = {}) const;

  using Results = std::vector<std::vector<Rollout>>;
  /// The rollouts from the first kLanes starts, in each of `plants`.
  [[nodiscard]] Results sample(const Contender& contender, const WorldModel::Members& plants) const;
  /// The baseline's, in the first scoring member.
  [[nodiscard]] const std::vector<Rollout>& baseline_sample() const {
    return baseline_results_.front();
  }

 private:
  struct Run {
    std::shared_ptr<const Dynamics> plant;
    int batch = 0;
    Paths paths = Paths::rewards_only;
  };

  [[nodiscard]] Starts in_turn(int batch) const;
  [[nodiscard]] Results play(const std::vector<Run>& runs, const Contender& contender) const;
  [[nodiscard]] std::vector<ModelDoubt::Correction> slopes_of(const Contender& contender) const;
  [[nodiscard]] double harm_of_doubt(const Contender& contender, const Results& usual,
                                     std::vector<ModelDoubt::Correction> slopes) const;
  [[nodiscard]] double reward_a_step(const Results& results) const;
  [[nodiscard]] std::vector<double> excess_over_logs(const Results& results) const;
  [[nodiscard]] double reach_of_mean(const std::vector<double>& by_start) const;

  const FittedModels& models_;
  const ModelDoubt& doubt_;
  Contender baseline_;
  int threads_;
  int batches_;
  std::vector<Start> starts_;
  // Each batch in a scoring member, then the first in every other member and in the mended one.
  std::vector<Run> runs_;
  Results baseline_results_;
  std::vector<ModelDoubt::Correction> baseline_slopes_;
};

}  // namespace inlier
