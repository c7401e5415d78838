#pragma once

#include <complex>
#include <string>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/core/features.hpp"

namespace inlier {

/// gain (1 + lead s) / (1 + lag s), on a disturbance less its mean. Times are in steps.
struct FeedForward {
  int column = 0;
  double gain = 0;
  double lead = 0;
  double lag = 0;
};

/// One action's law in the parallel form, in the log's units, with time in steps:
///
///     u = gain (b r - y) + integral / s (r - y) - derivative s / (1 + filter s) y + feed-forward
///
/// The integral follows the trapezoidal rule, and the filters the backward difference.
struct PidLoop {
  int action = 0;   ///< Its place among the actions.
  Target target;    ///< y and r. It is not read where there is no feedback.
  double bias = 0;  ///< The action at no error, before any is integrated.
  double gain = 0;
  double integral = 0;
  double derivative = 0;
  double filter = 0;
  double setpoint_weight = 1;  ///< b.
  std::vector<FeedForward> feed_forward;

  [[nodiscard]] bool has_feedback() const { return gain != 0 || integral != 0; }
  /// The share of a filtered slope that is left after a step.
  [[nodiscard]] static double memory(double filter) { return filter / (1 + filter); }
  /// From -y to u, at z.
  [[nodiscard]] std::complex<double> feedback(std::complex<double> z) const;

  void checkpoint(Checkpoint& keep);
};

/// Such as "PI on T, gain 0.6, reset time 140 s, set-point 70". With an `interval` of 0, times are
/// in steps.
std::string in_words(const PidLoop& loop, const Spec& spec, double interval);

/// Such as "140 s" or "14 steps".
std::string duration_in_words(double steps, double interval);

/// Runs one loop for each action, in their order.
///
/// It keeps no state: it recovers the integral from the last action that was clear of its bounds
/// and its `max_change`, so it takes over without a bump. Since that row it integrates only errors
/// that lead away from the bound (conditional integration). After a reset it starts from `bias`.
class PidPolicy final : public Policy {
 public:
  static constexpr int kWindow = 32;
  /// A filter must forget a step within the window.
  static constexpr double kLongestFilter = 6;

  PidPolicy(const Spec& spec, const std::vector<PidLoop>& loops);

  [[nodiscard]] int window() const override { return kWindow; }
  void act(const History& history, Rows actions) override;
  [[nodiscard]] graph::Value describe(graph::Value rows) const override;

 private:
  /// All of a loop but its integral, as a sum over columns of their values and filtered slopes.
  struct Law {
    Law(const Spec& spec, const PidLoop& loop);

    Target target;
    double integral;
    double at_means;  ///< The action where every column is at its mean and nothing is integrated.
    std::vector<int> columns;
    std::vector<double> means;
    std::vector<double> gains;
    std::vector<double> slope_gains;
    std::vector<double> memories;
  };

  [[nodiscard]] double action_of(int j) const;
  [[nodiscard]] graph::Value describe(graph::Value rows, int j) const;

  int inputs_;
  ActionScale scale_;
  std::vector<float> resting_;
  std::vector<Law> laws_;
  Matrix rows_;
};

}  // namespace inlier
