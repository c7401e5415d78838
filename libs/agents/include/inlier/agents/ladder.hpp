#pragma once

#include <array>
#include <memory>

#include "inlier/agents/polish.hpp"

namespace inlier {

/// Policies that are tied ever more loosely to a clone, and a last that is free. Each starts from
/// the one before.
class Ladder final : public Learner {
 public:
  struct Rung {
    double trust;
    double departure;  ///< As Polish::Anchor's.
  };
  static constexpr std::array<Rung, 3> kTiedRungs = {{{0.25, 0.1}, {0.5, 0.25}, {0.75, 0.6}}};
  static constexpr int kRungs = kTiedRungs.size() + 1;

  /// `options` are for each rung.
  Ladder(const Polish::Options& options, const Problem& problem, const graph::Graph& clone,
         Polish::Plants plants, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  void checkpoint(Checkpoint& keep) override;

  /// Those that are finished, as graph_of() gives them.
  [[nodiscard]] const std::vector<graph::Graph>& policies() const { return policies_; }

 private:
  void begin_rung();

  Polish::Options options_;
  const Problem& problem_;
  nn::PolicyWeights clone_;
  Polish::Plants plants_;
  Rng rng_;
  std::vector<graph::Graph> policies_;
  std::unique_ptr<Polish> current_;
};

}  // namespace inlier
