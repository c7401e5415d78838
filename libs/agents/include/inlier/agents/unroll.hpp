#pragma once

#include <functional>
#include <vector>

#include "inlier/core/actuator.hpp"
#include "inlier/nn/mlp_policy.hpp"

namespace inlier {

/// A learned plant with the slopes of its dynamics and of what it pays. One thread uses it.
struct SmoothPlant {
  /// Adds `weights` [lanes] times a function's slopes by the newest row and the next observations.
  using StepSlopes = std::function<void(const History& history, const Matrix& next,
                                        const Vector& weights, Rows d_row, Matrix& d_next)>;

  std::unique_ptr<Environment> environment;
  Dynamics::PullBack pull_back;
  /// The terms of the reward whose slopes are found by differences. They may read two rows.
  std::vector<Reward> terms;
  /// Optional: the slopes of the rest of the reward, and of the log of the chance to go on.
  std::function<void(const History& history, const Vector& weights, Matrix& d_rows)> moves;
  StepSlopes learned_reward;
  StepSlopes log_survival;
  /// Optional: what the next states cost.
  std::function<Vector(ConstRows states)> penalty;
  /// Whether a rollout that leaves the data is given up, so that none of it counts.
  bool gives_up_outside = false;
};

/// Runs an MlpPolicy in a SmoothPlant, and carries the slopes of its cost back through time. The
/// cost is the penalty less the reward, in spans of the reward.
class Unroll {
 public:
  /// `weights` outlives it. So does `anchor`, which is null or the network to stay near.
  Unroll(const Problem& problem, const kernels::Mlp& mlp, const float* weights,
         const nn::PolicyWeights* anchor, int lanes);

  void forward(const SmoothPlant& plant, int steps, Rng rng);
  /// After forward(): each lane's discounted cost.
  [[nodiscard]] Vector costs() const;
  /// After forward(): the mean square of the actions less the anchor's, in half ranges.
  [[nodiscard]] double departure() const;

  /// After forward(). The cost gains `pull` times each squared departure, and each lane's
  /// counts `emphasis` times if that is given. Overwrites gradient().
  void backward(const SmoothPlant& plant, double pull, const Vector& emphasis = {});
  /// By the weights, as a mean over the lanes.
  [[nodiscard]] const kernels::Buffer& gradient() const { return gradient_; }

 private:
  struct Step {
    History history;  // With the action chosen.
    Matrix inputs;    // The policy's features.
    Matrix wanted;    // The actions before any bound on their moves.
    Outcome outcome;
    Vector counted;  // 0 for a lane that has ended.
  };
  // It keeps each step's activations for the way back.
  struct Network {
    Network(kernels::Mlp shape, const float* values);
    void act(int time, const Matrix& inputs);
    // Adds to `d_inputs`.
    void pull_back(int time, Matrix& d_inputs);
    void transpose();

    kernels::Mlp mlp;
    const float* weights;
    std::vector<kernels::MlpPass> passes;
    std::vector<Matrix> units;  // [m, lanes] each: the actions, in half ranges.
    kernels::MlpPass::Transposed transposed;
    kernels::Table first_transposed;
  };

  void add_reward_slopes(const SmoothPlant& plant, const Step& step, Matrix& d_next,
                         Matrix& d_rows);
  void add_penalty_slopes(const SmoothPlant& plant, const Step& step, Matrix& d_next) const;
  void pull_back_policy(int time, bool learn, float pull, Matrix& d_rows);

  const Problem& problem_;
  int lanes_;
  Features features_;
  ActionScale scale_;
  std::vector<std::optional<Actuator>> actuators_;  // By column; for the discrete actions.
  Network policy_;
  std::optional<Network> anchor_;
  std::vector<std::vector<int>> rewarded_columns_;  // By term; of two rows and the next state.
  std::vector<Step> steps_;
  double departure_ = 0;
  kernels::Buffer gradient_;
};

}  // namespace inlier
