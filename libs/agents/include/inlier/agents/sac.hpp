#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inlier/agents/sac_backend.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/nn/mlp_policy.hpp"
#include "inlier/train/experience.hpp"

namespace inlier {

/// Soft actor-critic, with twin critics and a tuned temperature.
class Sac final : public Agent {
 public:
  /// The open ones depend on whether steps come from a world model, where they are cheap, or from
  /// the plant itself.
  struct Options {
    static constexpr Traits kTraits{.refinable = true};
    std::vector<int> hidden = {64, 64};
    int batch = 128;
    std::optional<std::int64_t> updates;
    std::optional<std::string> backend;
    std::optional<std::string> precision;
    double rate = 4e-3;
    double final_rate = 0.02;
    double tau = 0.03;
    double temperature = 0.1;
    double entropy = -1;
    double final_entropy = -4;
    std::optional<int> lanes;
    std::optional<double> steps_per_update;
    std::optional<std::int64_t> warmup;
    std::int64_t replay = 500'000;
    void keys(Keys& key);

    /// With nothing left open, and the values of the keys that were.
    [[nodiscard]] Options completed(const Problem& problem) const;
    [[nodiscard]] Json chosen() const;
  };

  Sac(const Options& options, const Problem& problem, Rng rng);

  /// Collects what is due, and makes one update.
  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  Policy& policy() override { return policy_; }
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

  /// One update on a batch of your own, of the configured size.
  SacLosses update(Transitions& batch);

  /// Actions drawn from the stochastic policy, in the log's units.
  void sample(const History& history, Rng& rng, Rows actions) const;

 private:
  struct Sampler {
    Sampler(const SacNetworks& networks, int lanes);
    void operator()(const SacNetworks& networks, ConstRows features, Rng& rng, Rows unit_actions);

    kernels::MlpPass pass;
    kernels::Table noise;
    kernels::Table actions;
    kernels::Table log_probability;
  };

  [[nodiscard]] double share_done() const;

  Options options_;
  float discount_;
  ActionScale action_scale_;
  Experience experience_;
  SacNetworks networks_;
  std::unique_ptr<SacBackend> backend_;
  nn::MlpPolicy policy_;
  Sampler sampler_;
  Transitions batch_;
  kernels::Table noise_;
  Vector reward_;
  Vector future_;
  Rng rng_;
  std::int64_t updates_ = 0;
};

}  // namespace inlier
