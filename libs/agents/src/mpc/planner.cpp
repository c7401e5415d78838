#include "inlier/agents/planner.hpp"

#include <algorithm>
#include <numeric>

namespace inlier {
namespace {

constexpr double kSmallestStep = 0.02;
constexpr int kSamplesForEachElite = 4;

double log_uniform(Rng& rng, double low, double high) {
  return low * std::pow(high / low, rng.uniform());
}

}  // namespace

void Planner::Options::keys(Keys& key) {
  key("horizon", horizon, "Steps in a plan").at_least(1).at_most(1000);
  key("samples", samples, "Plans tried in one round").at_least(4).at_most(4096);
  key("rounds", rounds, "Rounds of sampling for one decision").at_least(1).at_most(100);
}

Planner::Planner(const Options& options, int actions)
    : options_(options),
      actions_(actions),
      plans_(options.samples, options.horizon * actions),
      returns_(options.samples),
      order_(options.samples) {}

// Each round tries the best plan so far, the mean of the last round's best, and changes to the
// former. No spread is fitted, as the cross-entropy method would: a few samples fit it badly.
void Planner::improve(std::span<float> plan, float reach, const Simulate& simulate, Rng& rng) {
  Eigen::Map<Eigen::RowVectorXf> best(plan.data(), std::ssize(plan));
  Eigen::RowVectorXf blend = best;
  for (int round = 0; round < options_.rounds; ++round) {
    plans_.rowwise() = best;
    plans_.row(1) = blend;
    for (int i = round == 0 ? 1 : 2; i < options_.samples; ++i) perturb(row_span(plans_, i), rng);
    plans_ = plans_.cwiseMax(-reach).cwiseMin(reach);
    simulate(plans_, returns_);

    std::ranges::replace_if(returns_, [](float value) { return std::isnan(value); }, -HUGE_VALF);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(), [&](int i) { return returns_[i]; });
    const int elites = options_.samples / kSamplesForEachElite;
    best = plans_.row(order_[0]);
    blend = plans_(std::span(order_).first(elites), Eigen::placeholders::all).colwise().mean();
  }
}

// Adds a tent of any height and width, most often near the start, where a plan matters most. Half
// are followed by their opposite, which moves effort in time and leaves the sum as it is.
void Planner::perturb(std::span<float> plan, Rng& rng) const {
  const double horizon = options_.horizon;
  const double size = log_uniform(rng, kSmallestStep, 1);
  const double centre = log_uniform(rng, 1, horizon + 1) - 1;
  const double width = log_uniform(rng, 1, horizon + 1);
  const double rebound = rng.uniform() < 0.5 ? 1 : 0;
  const auto tent = [&](double step) { return std::max(0.0, 1 - std::abs(step - centre) / width); };
  const auto surely_moved = rng.index(actions_);
  for (int j = 0; j < actions_; ++j) {
    if (j != surely_moved && rng.uniform() < 0.5) continue;
    const double height = size * rng.normal();
    for (int step = 0; step < options_.horizon; ++step) {
      plan[step * actions_ + j] +=
          static_cast<float>(height * (tent(step) - rebound * tent(step - width)));
    }
  }
}

}  // namespace inlier
