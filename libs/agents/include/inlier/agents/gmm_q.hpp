#pragma once

#include <cstdint>
#include <vector>

#include "inlier/agents/gmm_q_options.hpp"
#include "inlier/agents/mixture_q.hpp"
#include "inlier/core/agent.hpp"
#include "inlier/train/collector.hpp"

namespace inlier {

/// Q-learning on a Gaussian mixture over (state, action, value), after Agostini and Celaya. By
/// default it also reuses stored transitions, which they do not. One step is one decision.
class GmmQ final : public Agent {
 public:
  using Options = GmmQOptions;

  GmmQ(const Options& options, const Problem& problem, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  MixtureQ& policy() override { return q_; }
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

 private:
  enum class Future : std::int32_t {
    open,     // The next state has a value, also where time ran out.
    nothing,  // The plant ended the episode: no more reward.
    lost,     // Leaving the data ended it, which must never pay.
  };

  struct Result {
    float reward;
    float penalty;
    Future future;
  };

  void explore(std::span<const float> state, std::span<float> action);
  void widen_reward_range(double reward);
  [[nodiscard]] double scaled_reward(double reward) const;
  double target(std::span<const float> transition, const Result& result);
  void learn(const Result& result);
  void follow_traces(double value);
  void online_step(std::span<const float> transition, double value);
  [[nodiscard]] bool needs_unit(std::span<const float> sample, double error) const;
  [[nodiscard]] Gaussian unit_at(std::span<const float> sample, double weight) const;
  void store(const Result& result);
  [[nodiscard]] std::span<const float> stored(std::int64_t index) const;
  void batch_step(bool may_move_unit);
  [[nodiscard]] int idlest_unit(const Matrix& samples, const Eigen::VectorXd& errors) const;
  void end_episode(Metrics& metrics);

  Options options_;  // With nothing left open.
  double discount_;
  PenaltySchedule penalty_schedule_;
  int state_size_;
  int width_;  // Of a state and an action.
  Forgetting forgetting_;
  Eigen::MatrixXd added_covariance_;
  double log_cell_ = 0;  // The volume of the narrowest unit, over states and actions.

  MixtureQ q_;
  Collector collector_;
  Rng rng_;
  std::int64_t episodes_ = 0;
  std::int64_t offered_ = 0;  // Transitions that were offered to the store.
  std::int64_t online_steps_ = 0;
  double least_reward_;
  double greatest_reward_;
  double penalty_weight_;
  int episode_steps_ = 0;
  int episode_steps_outside_ = 0;
  std::vector<double> traces_;      // For each unit, how lately it was active in this episode.
  std::vector<float> transitions_;  // Rows of a scaled state, action and next state.
  std::vector<Result> results_;

  std::vector<float> transition_;
  std::vector<float> sample_;
  std::vector<double> shares_;
  Matrix action_;
};

}  // namespace inlier
