#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"
#include "inlier/core/graph.hpp"
#include "inlier/core/metrics.hpp"

namespace inlier {

/// A deterministic controller.
class Policy {
 public:
  virtual ~Policy() = default;
  /// The rows of history that it reads.
  [[nodiscard]] virtual int window() const = 0;
  /// actions: [lanes, m], in the log's units and within bounds. Whoever applies them makes a
  /// discrete one legal.
  virtual void act(const History& history, Rows actions) = 0;
  /// Called once a lane has begun an episode, for a policy that remembers more than its window.
  virtual void begin(const History& /*history*/, int /*lane*/) {}
  /// The same as act(), for every export. rows: [W, n + d + m], finite and oldest first; the newest
  /// repeats the last action, and angles may come unwrapped. Returns [1, m].
  [[nodiscard]] virtual graph::Value describe(graph::Value rows) const = 0;
};

/// A copy of a policy as it stands: a graph whose function `act` is its describe().
graph::Graph graph_of(const Policy& policy, const Spec& spec);
/// The rows of history that such a graph reads.
int window_of(const graph::Graph& policy);

/// A value drawn uniformly within an action's bounds, or within one of its bands.
double uniform_in(const Variable& action, Rng& rng);

/// A function as a policy, for baselines and probes. It cannot be exported.
class FunctionPolicy final : public Policy {
 public:
  using Act = std::function<void(const History& history, Rows actions)>;

  explicit FunctionPolicy(Act act, int window = 1) : act_(std::move(act)), window_(window) {}
  /// Actions drawn uniformly within their bounds.
  static FunctionPolicy uniform(const Spec& spec, Rng rng);

  [[nodiscard]] int window() const override { return window_; }
  void act(const History& history, Rows actions) override { act_(history, actions); }
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;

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

/// What a kind declares of itself, so that no code needs to know its name.
struct Traits {
  bool has_slopes = false;  ///< A world model whose members give Dynamics::pull_back().
  /// An agent whose network is worth refining by back-propagation through the world model.
  bool refinable = false;
  bool only_imitates = false;  ///< An agent that never looks at the reward.
  /// An agent with its own integral action and margins: it gets no hidden faults and no trim.
  bool tunes_loops = false;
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
