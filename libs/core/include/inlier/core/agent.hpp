#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"
#include "inlier/core/metrics.hpp"
#include "inlier/core/script.hpp"

namespace inlier {

/// A deterministic controller.
class Policy {
 public:
  virtual ~Policy() = default;
  /// The rows of history that it reads.
  [[nodiscard]] virtual int window() const = 0;
  /// actions: [lanes, m], in the log's units and within bounds.
  virtual void act(const History& history, Rows actions) = 0;
  /// Defines `policy_act(self, states: Tensor, actions: Tensor) -> Tensor`, the same as act():
  /// finite float32 [B, W, n + d] and [B, W - 1, m] give [B, m]. Angles may come unwrapped.
  [[nodiscard]] virtual Script script() const = 0;
};

/// A function as a policy, for baselines and probes. It cannot be exported.
class FunctionPolicy final : public Policy {
 public:
  using Act = std::function<void(const History& history, Rows actions)>;

  explicit FunctionPolicy(Act act, int window = 1) : act_(std::move(act)), window_(window) {}
  /// Actions drawn uniformly within their bounds.
  static FunctionPolicy uniform(const Spec& spec, Rng rng);

  [[nodiscard]] int window() const override { return window_; }
  void act(const History& history, Rows actions) override { act_(history, actions); }
  [[nodiscard]] Script script() const override { return {}; }

 private:
  Act act_;
  int window_;
};

struct Progress {
  std::int64_t done = 0;
  std::int64_t total = 0;
  std::string_view unit;
};

/// Whatever train() drives: an agent, or a model being fitted.
class Learner : public Stateful {
 public:
  /// A short piece of work. A checkpoint may follow any step.
  virtual void step(Metrics& metrics) = 0;
  [[nodiscard]] virtual Progress progress() const = 0;
};

/// A learner that fetches its own experience from a Problem.
class Agent : public Learner {
 public:
  /// The deterministic policy, as it stands.
  virtual Policy& policy() = 0;
  /// The values that it chose for keys that were left open, as an object.
  [[nodiscard]] virtual Json choices() const;
};

/// How the weight on Outcome::penalty moves during training.
enum class PenaltySchedule : std::uint8_t { ramp, constant, lagrange };

/// Where and how widely to compute.
struct Hardware {
  int threads = 1;
  std::string device = "cpu";
};

/// What an agent may learn from. It never holds what is held out.
struct Problem {
  Spec spec;
  double discount = 0.99;
  /// Makes the environment: the plant itself, or the penalised world model.
  std::function<std::unique_ptr<Environment>(int lanes)> environment;
  /// The rows of history that a policy needs.
  int window = 1;
  /// The reward's typical value and spread, so that learning does not depend on its units.
  double reward_mean = 0;
  double reward_span = 1;
  PenaltySchedule penalty_schedule = PenaltySchedule::ramp;
  Hardware hardware;

  /// Set in runs from `data` only, where environment steps are cheap. The logs have the columns
  /// of `spec`, with set-points drawn at random.
  std::shared_ptr<const Dataset> logs;
  Part training;
  Reward reward;
  /// For planners: the penalised world model without noise, which holds disturbances and
  /// set-points where they are. Its step() takes any history, with no reset().
  std::function<std::unique_ptr<Environment>(int lanes)> model;
};

}  // namespace inlier
