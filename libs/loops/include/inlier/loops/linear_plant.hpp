#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "inlier/loops/pid.hpp"

namespace inlier {

/// How the next observations change with the last rows, about one operating point.
struct LinearPlant {
  LinearPlant(int observations, int width, int window);

  /// The environment's slopes at a start in each of its `lanes`, by central differences.
  static std::vector<LinearPlant> of(Environment& environment, int lanes, Rng rng);
  /// A least-squares fit, which feedback does not bias if the actions have moves of their own.
  /// Absent where the logs are too short or too wide.
  static std::optional<LinearPlant> fitted_to(const Dataset& data);

  /// [n, width]: the transfer from each column at z. Those of the observations are 0.
  [[nodiscard]] Eigen::MatrixXcd at(std::complex<double> z) const;

  /// What a test moves: an offset on an action, or the set-point of that action's loop.
  enum class Input : std::uint8_t { offset, setpoint };
  /// [steps, width]: how each column departs after a step of 1, with `loops` closed. The actions
  /// are the last `actions` columns.
  [[nodiscard]] Eigen::MatrixXd step_response(std::span<const PidLoop> loops, int actions,
                                              int action, Input input, int steps) const;

  std::vector<Eigen::MatrixXd> slopes;  ///< By rows back from the newest, each [n, width].
};

/// How far one loop is from instability, with the others closed.
struct Margins {
  double peak_sensitivity = 0;  ///< Ms.
  double gain = HUGE_VAL;       ///< The factor by which the plant's gain may grow.
  double phase = HUGE_VAL;      ///< Degrees.
  double delay = HUGE_VAL;      ///< Steps.
};

/// The responses of several plants from their actions, on one grid of frequencies.
class FrequencyResponses {
 public:
  FrequencyResponses(std::span<const LinearPlant> plants, int actions);

  /// Radians a step, ascending.
  [[nodiscard]] const std::vector<double>& frequencies() const { return frequencies_; }
  /// The plants' mean, at each frequency.
  [[nodiscard]] std::vector<std::complex<double>> mean(int observation, int action) const;
  /// For each of `loops`, the worst over the plants. They assume that the loops are stable.
  [[nodiscard]] std::vector<Margins> margins(std::span<const PidLoop> loops) const;
  /// Whether they are, in every plant. Slow growth may pass, but that has a high peak sensitivity.
  [[nodiscard]] bool are_stable(std::span<const PidLoop> loops) const;

 private:
  std::vector<LinearPlant> plants_;
  int actions_;
  std::vector<double> frequencies_;
  std::vector<std::vector<Eigen::MatrixXcd>> responses_;  // By plant and frequency, each [n, m].
};

}  // namespace inlier
