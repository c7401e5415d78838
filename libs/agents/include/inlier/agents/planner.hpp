#pragma once

#include <functional>
#include <span>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/core/matrix.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// Improves a sequence of actions by sampling, as the cross-entropy method does, in any simulator.
/// It uses only the order of the returns, so their units do not matter.
class Planner {
 public:
  struct Options {
    int horizon = 16;
    int samples = 16;
    int rounds = 6;
    void keys(Keys& key);
  };

  /// plans: [samples, horizon * m], step after step. A return that is not a number ranks last.
  using Simulate = std::function<void(ConstRows plans, std::span<float> returns)>;

  Planner(const Options& options, int actions);

  /// plan: [horizon * m], in half-ranges of the actions and within +-reach. It never gets worse
  /// under a `simulate` that is not random.
  void improve(std::span<float> plan, float reach, const Simulate& simulate, Rng& rng);

 private:
  void perturb(std::span<float> plan, Rng& rng) const;

  Options options_;
  int actions_;
  Matrix plans_;
  std::vector<float> returns_;
  std::vector<int> order_;
};

}  // namespace inlier
