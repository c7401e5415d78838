#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "inlier/core/keys.hpp"
#include "inlier/kernels/adam.hpp"
#include "inlier/nn/mlp_policy.hpp"

namespace inlier {

/// Improves a trained MlpPolicy by back-propagating the return through the world model. A critic
/// finds the right manoeuvre but blurs its details, such as the last fraction of a degree at a
/// set-point; this gradient is exact but only local, so it comes last.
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

  static constexpr int kLanes = 32;

  /// An environment whose episodes last `options.steps`, and the slopes of its dynamics.
  struct Model {
    std::function<std::unique_ptr<Environment>(int lanes)> environment;
    Dynamics::PullBack pull_back;
  };

  /// What the environments pay: `reward`, which may read two rows, less the `penalty` of the next
  /// states.
  struct Objective {
    Reward reward;
    std::function<Vector(ConstRows states)> penalty;
  };

  /// Updates use each of `models` in turn.
  Polish(const Options& options, const Problem& problem, nn::PolicyWeights start,
         Objective objective, std::vector<Model> models, Rng rng);

  void step(Metrics& metrics) override;
  [[nodiscard]] Progress progress() const override {
    return {updates_, *options_.updates, "updates"};
  }
  Policy& policy() override { return policy_; }
  void checkpoint(Checkpoint& keep) override;

 private:
  struct Step {
    History history;  // With the action chosen.
    Matrix wanted;    // The actions before any bound on their moves.
    Matrix next;
    std::vector<float> penalty;
    std::vector<bool> counted;
  };
  std::vector<Step> roll_out(const Model& model);
  void add_reward_slopes(const Step& step, Matrix& d_next, Matrix& d_rows) const;
  void add_penalty_slopes(const Step& step, Matrix& d_next) const;
  void pull_back_policy(const Step& step, bool learn, Matrix& d_rows);

  Options options_;
  Problem problem_;
  Objective objective_;
  std::vector<Model> models_;
  kernels::Parameters weights_;
  Features features_;
  nn::MlpPolicy policy_;
  kernels::MlpPass pass_;
  kernels::MlpPass::Transposed transposed_;
  kernels::Buffer step_gradient_;
  Rng rng_;
  std::int64_t updates_ = 0;
};

}  // namespace inlier
