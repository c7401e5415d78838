#pragma once

#include <vector>

#include "inlier/core/history.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// What stands between a policy and the world model. The model never sees set-points, and in
/// training its actions pass through faults that are hidden and drawn anew for each episode. A
/// policy that learns to cancel those leaves no offset, and keeps a margin against oscillation, on
/// a plant that differs from its logs.
class ActuatorFaults {
 public:
  struct Options {
    /// The largest offset on an action, as a share of its range. Its gain varies twice as much.
    double offset = 0;
    int delay = 0;  ///< The most steps by which the actions arrive late.
  };

  /// `window` is the model's.
  ActuatorFaults(const Spec& spec, int lanes, int window, Options options);

  /// Draws a lane's faults, and turns the logged actions in `rows` into those that would have had
  /// the same effect.
  void draw(int lane, Rng& rng, Rows rows);
  /// `sent` as the model receives it, with the columns of Spec::plant(). Valid until the next call.
  const History& received(const History& sent);
  const History& received(History&& sent) = delete;  // It may return `sent` itself.
  /// Adds to `d_sent` what a derivative by received() implies. Each is laid out as its history's
  /// whole window.
  void pull_back(const Matrix& d_received, Matrix& d_sent) const;

  void checkpoint(Checkpoint& keep);

 private:
  // The received row r holds the action of row r + this, or of the first, in a window of `rows`.
  [[nodiscard]] int sent_offset(int lane, int rows) const;

  Spec spec_;
  Options options_;
  bool transparent_;
  Matrix gains_;
  Matrix shifts_;
  std::vector<int> delays_;
  History received_;
};

}  // namespace inlier
