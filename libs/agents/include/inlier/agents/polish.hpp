#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "inlier/agents/unroll.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/kernels/adam.hpp"
#include "inlier/kernels/worker_pair.hpp"

namespace inlier {

/// Improves an MlpPolicy by back-propagating the return through the world model. A critic finds
/// the right manoeuvre but blurs its details, such as the last fraction of a degree at a
/// set-point; this gradient is exact but only local.
class Polish final : public Agent {
 public:
  struct Options {
    std::optional<int> updates;
    std::optional<double> rate;
    std::optional<int> steps;
    void keys(Keys& key);
    /// With the open ones filled in for a policy with this window.
    [[nodiscard]] Options completed(int window) const;
  };

  /// The plants to learn in. Their episodes last `Options::steps`.
  struct Plants {
    int count = 1;
    std::function<SmoothPlant(int index, int lanes)> make;
  };

  /// A policy to stay near. The cost of departing from it grows steeply past `departure`, which is
  /// a root mean square in half ranges of the actions.
  struct Anchor {
    nn::PolicyWeights policy;
    double departure = 0;
  };

  Polish(const Options& options, const Problem& problem, const nn::PolicyWeights& start,
         const Plants& plants, std::optional<Anchor> anchor, Rng rng);

  /// One update, from rollouts in two of the plants.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override {
    return {updates_, *options_.updates, "updates"};
  }
  Policy& policy() override { return policy_; }
  void checkpoint(Checkpoint& keep) override;

 private:
  struct Half {
    Unroll unroll;
    std::vector<SmoothPlant> plants;
  };

  Options options_;
  Problem problem_;
  std::optional<Anchor> anchor_;
  kernels::Parameters weights_;
  nn::MlpPolicy policy_;
  std::vector<Half> halves_;
  Rng rng_;
  std::int64_t updates_ = 0;
  kernels::WorkerPair pair_;
};

}  // namespace inlier
