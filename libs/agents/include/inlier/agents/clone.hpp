#pragma once

#include <optional>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/nn/mlp_policy.hpp"
#include "inlier/nn/regression.hpp"

namespace inlier {

/// Behaviour cloning: least squares from a policy's features to the logged action. Where random
/// actions are mixed with deliberate ones, it learns the deliberate ones.
class Clone final : public Agent {
 public:
  struct Options {
    static constexpr Traits kTraits{.only_imitates = true};
    std::vector<int> hidden = {64, 64};
    std::optional<std::int64_t> updates;
    bool leaves_out_random = true;  ///< Otherwise it learns the mean of all actions.
    void keys(Keys& key);
  };

  Clone(const Options& options, const Problem& problem, Rng rng);

  void step(Metrics& metrics) override { regression_.step(metrics); }
  [[nodiscard]] Progress progress() const override { return regression_.progress(); }
  Policy& policy() override { return policy_; }
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override { regression_.checkpoint(keep); }

 private:
  Features features_;
  kernels::Mlp mlp_;
  nn::Regression regression_;
  nn::MlpPolicy policy_;
};

}  // namespace inlier
