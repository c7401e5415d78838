#pragma once

#include <cstdint>
#include <vector>

#include "inlier/core/anchors.hpp"
#include "inlier/core/checkpoint.hpp"
#include "inlier/core/matrix.hpp"
#include "inlier/core/rng.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// Rows [begin, end), one step apart. The last row is only a next state: its action and reward
/// belong to no transition.
struct Episode {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool terminated = false;  ///< The plant itself ended it, at the last row.
};

/// Logs in memory. Every value is finite, and every row lies in one episode.
struct Dataset {
  Spec spec;
  Matrix rows;     ///< [N, spec.width()]
  Vector rewards;  ///< [N] logged rewards, or empty.
  std::vector<Episode> episodes;
  double interval = 0;  ///< Seconds a step; 0 where the logs have no time.
  /// [N, n], or empty where every value is fresh: 1 where an observation only repeats its last
  /// sample, as a slow analyser's does. It is for fitting, and is in no checkpoint.
  Matrix stale;

  [[nodiscard]] std::int64_t transitions() const { return rows.rows() - std::ssize(episodes); }
  [[nodiscard]] const Episode& episode_of(std::int64_t row) const;
  /// The `count` rows that end at row `last`, oldest first.
  [[nodiscard]] std::span<const float> window(std::int64_t last, int count) const {
    return {&rows(last - count + 1, 0), static_cast<std::size_t>(count * rows.cols())};
  }

  void checkpoint(Checkpoint& keep);
};

/// Training fits, validation chooses, and test is only ever scored.
struct Split {
  Part training;
  Part validation;
  Part test;
  bool by_episode = true;  ///< Otherwise by long blocks of time, because episodes are few.
};

/// Two parts as one, in the logs' order.
Part joined(const Part& a, const Part& b);
Part whole(const Dataset& data);
Split split(const Dataset& data, Rng rng);

/// A copy of `part` with the history that it may reach, cut off after about `most` rows, and the
/// same part within that copy.
std::pair<Dataset, Part> excerpt(const Dataset& data, const Part& part, int window,
                                 std::int64_t most);

/// `data.spec` with its means and deviations taken from `part` alone.
Spec standardised_on(const Dataset& data, const Part& part);

}  // namespace inlier
