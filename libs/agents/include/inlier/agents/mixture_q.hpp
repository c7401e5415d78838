#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/density/mixture.hpp"

namespace inlier {

/// A Q function held as a mixture over (state, action, value), and its greedy policy. States and
/// actions are *scaled*: each range becomes [-0.5, 0.5]. It reads the newest row alone.
class MixtureQ final : public Policy {
 public:
  /// floors: [n + d + m + 1], variances. Each action takes `levels` evenly spaced values. A
  /// `window` of 2 lets the export hold its last action, or bound the move from it.
  MixtureQ(const Spec& spec, std::vector<double> floors, int levels, int window = 1);

  [[nodiscard]] Mixture& mixture() { return mixture_; }
  [[nodiscard]] const Mixture& mixture() const { return mixture_; }

  void scale_state(std::span<const float> state, std::span<float> scaled) const;
  void scale_action(std::span<const float> action, std::span<float> scaled) const;
  void unscale_action(std::span<const float> scaled, std::span<float> action) const;

  /// Writes the action whose Conditional has the highest `score`, and returns that score. Up to
  /// 64 combinations are all tried; more are searched a group of actions at a time.
  template <class Score>
  double maximise(std::span<const float> state, std::span<float> action, Score score) {
    double best = 0;
    std::ranges::fill(action, 0.0F);
    for (const Matrix& group : groups_) {
      const std::span<const Conditional> values = try_group(state, action, group);
      std::size_t chosen = 0;
      best = score(values[0]);
      for (std::size_t i = 1; i < values.size(); ++i) {
        if (const double value = score(values[i]); value > best) {
          best = value;
          chosen = i;
        }
      }
      std::ranges::copy(row_span(candidates_, chosen), action.begin());
    }
    return best;
  }

  /// The highest expected value in a scaled state.
  double value(std::span<const float> state);

  [[nodiscard]] int window() const override { return window_; }
  void act(const History& history, Rows actions) override;
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;
  /// describe(), in a graph that holds the weights already.
  static graph::Value describe_trained(graph::Value rows);

 private:
  std::span<const Conditional> try_group(std::span<const float> state,
                                         std::span<const float> action, const Matrix& group);

  Spec spec_;
  int window_;
  std::vector<double> centres_;  // [n + d]
  std::vector<double> scales_;
  std::vector<Matrix> groups_;  // Each [combinations, m], and 0 outside the group's own actions.
  Mixture mixture_;

  std::vector<float> state_;
  std::vector<float> action_;
  Matrix candidates_;
  std::vector<Conditional> values_;
};

}  // namespace inlier
