#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

#include "inlier/core/agent.hpp"

namespace inlier {

/// Everything here is optional.
struct TrainOptions {
  /// Points on each curve, evenly spread over the work.
  int points = 20;
  /// Called before each point is ended, to score the learner and add to its curves.
  std::function<void(Metrics&)> evaluate;
  /// Called after each point is ended.
  std::function<void(const Metrics&)> on_point;
  /// Called after every step. It may throw Interrupted, and a checkpoint is then saved.
  std::function<void(const Progress&)> on_step;
  std::function<void(const std::string&)> warn;

  /// The checkpoints' path, less its extension. Training resumes from one that it finds there.
  std::filesystem::path checkpoint;
  std::chrono::duration<double> checkpoint_interval = std::chrono::seconds(30);
  /// Further state that `evaluate` keeps.
  Stateful* also_saved = nullptr;
};

/// Steps a learner to its end, and returns its curves. Being resumed changes no bit of either.
Metrics train(Learner& learner, const TrainOptions& options = {});

/// Scores an agent's policy by rollouts from fixed starts, and keeps the best so far.
class BestPolicy final : public Stateful {
 public:
  using MakeEnvironment = std::function<std::unique_ptr<Environment>(int lanes)>;

  BestPolicy(MakeEnvironment environment, int lanes, Rng rng)
      : environment_(std::move(environment)), lanes_(lanes), rng_(rng) {}

  /// The best has the highest reward less penalty. Adds curves under `group`.
  void consider(Policy& policy, Metrics& metrics, const std::string& group = "eval");
  /// As graph_of() gives it. Throws if no policy with a finite score was considered.
  [[nodiscard]] const graph::Graph& policy() const;

  void checkpoint(Checkpoint& keep) override;

 private:
  MakeEnvironment environment_;
  int lanes_;
  Rng rng_;
  double value_ = -HUGE_VAL;
  graph::Graph policy_;
};

}  // namespace inlier
