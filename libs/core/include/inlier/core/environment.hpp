#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "inlier/core/history.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// Only `terminated` stops a value's bootstrap: a truncated episode could have gone on.
enum class End : std::uint8_t { no, terminated, truncated };

/// One step of every lane.
struct Outcome {
  Outcome(const Spec& spec, int lanes);

  Matrix next;                        ///< [lanes, n + d]; the true last state where a lane ends.
  std::vector<float> reward;          ///< In the user's units.
  std::vector<float> penalty;         ///< For nearing the data's edge. Learners subtract it.
  std::vector<std::uint8_t> outside;  ///< Whether the logs do not cover `next`.
  std::vector<End> end;
};

/// A plant, real or learned, in a fixed number of lanes. The caller holds the history.
class Environment : public Stateful {
 public:
  [[nodiscard]] virtual const Spec& spec() const = 0;
  /// The rows of history that step() reads.
  [[nodiscard]] virtual int window() const = 0;
  virtual void reset(int lane, Rng& rng, History& history) = 0;
  /// Applies the newest row's actions. Writes `next`, `reward` and `end`, and never resets.
  virtual void step(const History& history, Rng& rng, Outcome& outcome) = 0;
};

/// A world model's one-step forecast. It is const, so environments and planners can share one.
class Dynamics {
 public:
  /// Carries a derivative back through predict(). d_next: [lanes, n]. It adds to d_rows, which is
  /// laid out as the history's whole window.
  using PullBack =
      std::function<void(const History& history, const Matrix& d_next, Matrix& d_rows)>;

  virtual ~Dynamics() = default;
  [[nodiscard]] virtual int window() const = 0;
  /// next: [count, n], the observations that follow the newest row in the lanes from `first_lane`
  /// on, with angles wrapped.
  virtual void predict(const History& history, int first_lane, Rows next) const = 0;
  /// predict(), and `spread` [count, n]: how large the noise is there, as a multiple of the usual.
  virtual void predict_with_spread(const History& history, int first_lane, Rows next,
                                   Rows spread) const {
    predict(history, first_lane, next);
    spread.setOnes();
  }
  /// Whether it also learned from the first rows of episodes, padded as a lone state is.
  [[nodiscard]] virtual bool starts_from_rest() const { return false; }
  /// Empty unless its kind declares Traits::has_slopes. It borrows from this model.
  [[nodiscard]] virtual PullBack pull_back(int /*lanes*/) const { return nullptr; }
  /// Optional: a copy for one thread that remembers its forecasts, so that its pull_back() need not
  /// repeat them. That must then be called for each in turn, the newest first.
  [[nodiscard]] virtual std::shared_ptr<const Dynamics> taped() const { return nullptr; }
  /// The multiplications in one forecast, or 0 if it costs no more than a linear model.
  [[nodiscard]] virtual std::int64_t cost() const { return 0; }
  /// What each value of its window costs the linear path and a policy, in those units.
  static constexpr std::int64_t kCostOfAValue = 200;
};

/// The rows of history that serve all of these.
int longest_window(std::span<const std::shared_ptr<const Dynamics>> members);

/// The reward of each lane's newest row. next: [lanes, n + d].
using Reward = std::function<void(const History& history, ConstRows next, std::span<float> reward)>;

}  // namespace inlier
