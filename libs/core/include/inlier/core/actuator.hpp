#pragma once

#include <span>
#include <vector>

#include "inlier/core/graph.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// The commands that one discrete action accepts: its bands, its rest times and its `max_change`.
/// Each rule is there for numbers and for graphs, and both come from one text.
///
/// `before` holds the action's last values, oldest first: at least one, and a row in a graph.
/// Variable::resting() stands for a value that is not known. Those older than `before` never
/// forbid a command.
class Actuator {
 public:
  /// Whether a rest time is still running. Both are 0 or 1.
  template <class Number>
  struct Rest {
    Number stays_on;
    Number stays_off;
  };

  /// `action` is discrete.
  explicit Actuator(const Variable& action);

  [[nodiscard]] int bands() const { return static_cast<int>(low_.size()); }
  [[nodiscard]] float low(int band) const { return low_[band]; }
  [[nodiscard]] float high(int band) const { return high_[band]; }
  [[nodiscard]] int off_band() const { return off_band_; }
  [[nodiscard]] int nearest_band(float value) const;
  /// The nearest legal value, whatever came before.
  [[nodiscard]] float legal(float value) const;
  /// The legal value `step` from a legal one, or across the gap where that leaves its band.
  [[nodiscard]] float beside(float value, float step) const;
  /// How many values before a command can bear on it.
  [[nodiscard]] int memory() const { return std::max({min_on_, min_off_, 1}); }

  /// 1 for a value that is nearer to any other band than to off, -1 for off, 0 if it is not known.
  [[nodiscard]] float running(float value) const;
  [[nodiscard]] graph::Value running(graph::Value value) const;

  [[nodiscard]] Rest<float> rest(std::span<const float> before) const;
  [[nodiscard]] Rest<graph::Value> rest(graph::Value before) const;

  /// The legal command that goes furthest towards the legal value nearest to `wanted`. A gap that
  /// is wider than `max_change` is crossed only from its one edge to the other.
  [[nodiscard]] float command(float wanted, std::span<const float> before) const;
  [[nodiscard]] graph::Value command(graph::Value wanted, graph::Value before) const;

 private:
  template <class Number>
  Number running_of(Number value) const;
  template <class Number>
  Number nearest(Number value, bool may_be_off) const;
  template <class Number>
  Number towards(Number goal, Number last) const;
  template <class Number>
  Number command_of(Number wanted, Number last, Rest<Number> rest) const;

  std::vector<float> low_;
  std::vector<float> high_;
  int off_band_ = 0;
  float unknown_;
  int min_on_;
  int min_off_;
  float max_change_;
  float most_change_;  // Just under it, for a move within a band.
};

}  // namespace inlier
