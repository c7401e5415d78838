#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/matrix.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

class Actuator;

/// The last rows of each lane, where every lane runs its own episode. `back` counts from the
/// newest row, whose action is the one being chosen.
class History {
 public:
  History(const Spec& spec, int lanes, int window);

  [[nodiscard]] int lanes() const { return static_cast<int>(rows_.rows()); }
  [[nodiscard]] int window() const { return window_; }

  /// How many of the newest rows a policy may know. Older ones are for the world model alone.
  [[nodiscard]] int known(int lane) const { return known_[lane]; }

  [[nodiscard]] std::span<const float> row(int lane, int back = 0) const {
    return row_span(rows_, lane).subspan((window_ - 1 - back) * width_, width_);
  }
  [[nodiscard]] std::span<const float> state(int lane, int back = 0) const {
    return row(lane, back).first(state_size_);
  }
  [[nodiscard]] std::span<const float> action(int lane, int back = 0) const {
    return row(lane, back).subspan(state_size_);
  }

  /// The newest `count` rows, oldest first, whether a policy knows them or not.
  [[nodiscard]] std::span<const float> last(int lane, int count) const {
    return row_span(rows_, lane).last(count * width_);
  }

  /// Begins an episode from `rows`, oldest first. Too few are padded with the oldest.
  void start(int lane, ConstRows rows, int known);
  /// Begins an episode from one state, as if it had rested there under Variable::resting().
  void start(int lane, std::span<const float> state);
  /// A lane's whole window, to be overwritten by rows of which a policy may know `known`.
  [[nodiscard]] std::span<float> rewrite(int lane, int known);
  /// actions: [lanes, m], for the newest row. Each is kept to its bands, its rest times and its
  /// `max_change`, for which the window must be at least Spec::least_window().
  void choose(ConstRows actions);
  /// states: [lanes, n + d]. Each becomes the newest row, and repeats the last action until chosen.
  void push(ConstRows states);

  /// Writes the newest rows as a policy knows them, oldest first, as many as fill `out`. Before
  /// what it knows, the oldest known state rests under Variable::resting().
  void recall(int lane, std::span<float> out) const;
  /// The same for one action alone, in the rows before the newest.
  void recall_action(int lane, int action, std::span<float> out) const;

  void checkpoint(Checkpoint& keep);

 private:
  int window_;
  int state_size_;
  int width_;
  std::vector<float> resting_action_;
  std::vector<float> max_change_;
  std::vector<std::shared_ptr<const Actuator>> actuators_;  // Null for a continuous action.
  Matrix rows_;                                             // [lanes, window * width], oldest first
  std::vector<int> known_;
};

}  // namespace inlier
