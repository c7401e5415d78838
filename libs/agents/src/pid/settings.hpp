#pragma once

#include "first_guess.hpp"
#include "inlier/agents/pid.hpp"

namespace inlier {

/// Loops as points of a search. The origin is a first guess, and a step of 1 is a fair change of
/// any one setting.
class PidSettings {
 public:
  PidSettings(const Spec& spec, FirstGuess guess, const Pid::Options& options);

  [[nodiscard]] int size() const { return static_cast<int>(axes_.size()); }
  /// With three significant digits, so that what is printed is what runs.
  [[nodiscard]] std::vector<PidLoop> at(const Eigen::VectorXd& point) const;
  /// The origin, with the gains of each of `loops` that is paired alike.
  [[nodiscard]] Eigen::VectorXd like(std::span<const PidLoop> loops) const;

  /// The parts that a loop can do without: a derivative, a lead and lag, a feed-forward.
  [[nodiscard]] int optional_parts() const { return static_cast<int>(parts_.size()); }
  [[nodiscard]] Eigen::VectorXd without(int part, Eigen::VectorXd point) const;

 private:
  enum class Kind : std::uint8_t {
    gain,
    integral,
    derivative,
    weight,
    level,
    bias,
    fed_gain,
    lead,
    lag
  };
  struct Axis {
    Kind kind;
    int loop;
    int path = 0;
  };

  int add(Kind kind, int loop, int path = 0);
  [[nodiscard]] double fed_gain_step(const Axis& axis) const;

  Spec spec_;
  FirstGuess guess_;
  std::vector<Axis> axes_;
  std::vector<std::vector<std::pair<int, double>>> parts_;  // Axes, and where each is off.
};

}  // namespace inlier
