#pragma once

#include <memory>
#include <vector>

#include "inlier/core/environment.hpp"
#include "inlier/core/metrics.hpp"

namespace inlier {

/// Runs an environment's lanes without end. One step of an agent is:
///
///     policy.act(collector.ready(), actions);
///     const Outcome& outcome = collector.step(actions, metrics);
class Collector {
 public:
  /// `window` is the history that the agent needs.
  Collector(std::unique_ptr<Environment> environment, int lanes, int window, Rng rng);

  /// Starts a new episode in each lane that has ended, and gives the history to act on.
  const History& ready();

  /// actions: [lanes, m]. Records each ended episode's return and length.
  const Outcome& step(ConstRows actions, Metrics& metrics);

  /// After step() its newest row is the true next state, in lanes that ended too.
  [[nodiscard]] const History& history() const { return history_; }

  void checkpoint(Checkpoint& keep);

 private:
  std::unique_ptr<Environment> environment_;
  History history_;
  Outcome outcome_;
  Rng rng_;
  std::vector<double> returns_;
  std::vector<int> lengths_;
};

}  // namespace inlier
