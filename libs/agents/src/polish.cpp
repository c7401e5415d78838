#include "inlier/agents/polish.hpp"

#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

constexpr int kLanesInAHalf = 16;
// In spans for a squared half range, at the anchor's own departure.
constexpr double kPull = 0.02;
constexpr double kStrongestPull = 2;
// A rollout costs the mean of two members' costs, plus this many of their deviations.
constexpr float kDisagreement = 0.5F;

}  // namespace

void Polish::Options::keys(Keys& key) {
  key("updates", updates,
      "Steps of back-propagation through the world model, after the agent; 0 for none")
      .at_least(0)
      .at_most(1e6);
  key("rate", rate, "Adam's first learning rate").above(0);
  key("steps", steps, "The length of its rollouts").at_least(3).at_most(2000);
}

// A policy with a long memory can set up slow oscillations, which short rollouts would not show.
// It also cancels its own small changes, as it does any offset, and so needs larger ones.
Polish::Options Polish::Options::completed(int window) const {
  Options result = *this;
  result.steps = steps.value_or(std::clamp(4 * window, 80, 400));
  result.rate = rate.value_or(window >= 8 ? 2e-3 : 1e-3);
  result.updates = updates.value_or(400);
  return result;
}

Polish::Polish(const Options& options, const Problem& problem, const nn::PolicyWeights& start,
               const Plants& plants, std::optional<Anchor> anchor, Rng rng)
    : options_(options.completed(problem.window)),
      problem_(problem),
      anchor_(std::move(anchor)),
      weights_(start.mlp.size),
      policy_(problem.spec, features_for(problem), start.mlp, weights_.values.data()),
      rng_(rng),
      pair_(problem.hardware.threads) {
  std::ranges::copy(start.values, weights_.values.begin());
  for (int i = 0; i < 2; ++i) {
    halves_.push_back({{problem_, start.mlp, weights_.values.data(),
                        anchor_ ? &anchor_->policy : nullptr, kLanesInAHalf}});
    for (int k = 0; k < plants.count; ++k)
      halves_.back().plants.push_back(plants.make(k, kLanesInAHalf));
  }
}

void Polish::step(Metrics& /*metrics*/) {
  const auto plant_of = [&](int half) -> const SmoothPlant& {
    const std::vector<SmoothPlant>& plants = halves_[half].plants;
    return plants[(updates_ + half) % std::ssize(plants)];
  };
  pair_.parts();
  // Two members meet the same starts and noise, so that their disagreement can count as a cost.
  pair_.run(2, [&](int half) {
    halves_[half].unroll.forward(plant_of(half), *options_.steps, rng_.fork("rollouts", updates_));
  });
  const Vector worse =
      kDisagreement * (halves_[0].unroll.costs() - halves_[1].unroll.costs()).cwiseSign();
  double pull = 0;
  if (anchor_) {
    const double departure = (halves_[0].unroll.departure() + halves_[1].unroll.departure()) / 2;
    pull =
        std::min(kPull * std::pow(departure / std::pow(anchor_->departure, 2), 2), kStrongestPull);
  }
  pair_.run(2, [&](int half) {
    const Vector emphasis = Vector::Ones(kLanesInAHalf) + (half == 0 ? 1.0F : -1.0F) * worse;
    halves_[half].unroll.backward(plant_of(half), pull, emphasis);
  });
  std::ranges::transform(halves_[0].unroll.gradient(), halves_[1].unroll.gradient(),
                         weights_.gradient.begin(), [](float a, float b) { return (a + b) / 2; });

  const double share = static_cast<double>(updates_++) / *options_.updates;
  if (!std::ranges::all_of(weights_.gradient, [](float slope) { return std::isfinite(slope); }))
    return;
  weights_.clip_gradient(10);
  weights_.begin_step(kernels::cosine_rate(*options_.rate * std::min(1.0, 10 * share), share));
  weights_.apply();
}

void Polish::checkpoint(Checkpoint& keep) {
  keep("weights", weights_);
  keep("updates", updates_);
}

}  // namespace inlier
