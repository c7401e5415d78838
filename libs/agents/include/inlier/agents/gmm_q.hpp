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
  double target(std::span<const float> next, const Result& result);
  void learn(std::span<const float> transition, const Result& result);
  void consider_unit(std::span<const float> sample, double error);
  void store(const Result& result);
  [[nodiscard]] std::span<const float> stored(std::int64_t index) const;
  void batch_step();
  void end_episode(Metrics& metrics, bool left_data);

  Options options_;
  double discount_;
  PenaltySchedule penalty_schedule_;
  int state_size_;
  int width_;  // Of a state and an action.
  int total_episodes_;
  Forgetting forgetting_;
  Eigen::MatrixXd added_covariance_;
  double log_cell_ = 0;  // The volume of the narrowest unit, over states and actions.

  MixtureQ q_;
  Collector collector_;
  Rng rng_;
  std::int64_t episodes_ = 0;
  std::int64_t decisions_ = 0;
  std::int64_t online_steps_ = 0;
  double least_reward_;
  double greatest_reward_;
  double penalty_weight_;
  bool left_data_ = false;
  std::vector<float> transitions_;  // Rows of a scaled state, action and next state.
  std::vector<Result> results_;

  std::vector<float> transition_;
  std::vector<float> sample_;
  Matrix action_;
};

}  // namespace inlier
