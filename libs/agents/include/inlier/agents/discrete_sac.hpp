#pragma once

#include "inlier/agents/choice_policy.hpp"
#include "inlier/agents/discrete_sac_networks.hpp"
#include "inlier/agents/exogenous_baseline.hpp"
#include "inlier/agents/sac.hpp"

namespace inlier {

/// Soft actor-critic where some action is discrete. It learns the value of each combination of
/// levels that the rest times allow, and the amounts of the continuous actions beside them.
class DiscreteSac final : public Agent {
 public:
  /// Throws InputError for a backend or a precision that it lacks.
  DiscreteSac(const Sac::Options& options, const Problem& problem, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override;
  Policy& policy() override { return policy_; }
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

 private:
  [[nodiscard]] Experience::Coding coding();
  [[nodiscard]] double share_done() const;
  [[nodiscard]] float option_temperature() const;

  Sac::Options options_;
  float discount_;
  Choices choices_;
  Experience experience_;
  ExogenousBaseline baseline_;
  DiscreteSacNetworks networks_;
  ChoicePolicy policy_;
  Transitions batch_;
  Rng rng_;
  std::int64_t updates_ = 0;
};

}  // namespace inlier
