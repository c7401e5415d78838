#include "inlier/envs/penalised.hpp"

#include <algorithm>

#include "inlier/core/statistics.hpp"

namespace inlier {
namespace {

constexpr double kPenaltySpans = 30;
constexpr float kFullDepth = 3;  // Bandwidths at which a graded penalty reaches its size.
constexpr double kLoggedMoveSpans = 0.015;  // What the logged moves would cost, a step.
constexpr double kMostMoveSpans = 10;

class Penalised final : public Environment {
 public:
  Penalised(std::unique_ptr<Environment> inner, int lanes, std::shared_ptr<const Region> region,
            const PenaltyOptions& options, const RewardRange& rewards, double discount)
      : inner_(std::move(inner)),
        region_(std::move(region)),
        graded_(options.kind == "graded"),
        terminates_(options.kind == "terminate"),
        size_(static_cast<float>(options.size_for(rewards, discount))),
        move_cost_(static_cast<float>(options.move_cost.value_or(0))),
        worst_(static_cast<float>(rewards.worst)),
        typical_future_(static_cast<float>(rewards.mean * discount / (1 - discount))),
        depths_(lanes) {}

  [[nodiscard]] const Spec& spec() const override { return inner_->spec(); }
  [[nodiscard]] int window() const override {
    return std::max(inner_->window(), move_cost_ > 0 ? 2 : 1);
  }
  void reset(int lane, Rng& rng, History& history) override { inner_->reset(lane, rng, history); }
  void checkpoint(Checkpoint& keep) override { inner_->checkpoint(keep); }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    inner_->step(history, rng, outcome);
    region_->measure(outcome.next, depths_, outcome.outside);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      float& reward = outcome.reward[lane];
      if (!std::isfinite(reward)) reward = worst_;
      if (move_cost_ > 0 && history.known(lane) > 1) reward -= move_cost_ * moved(history, lane);
      const float depth = depths_[lane];
      outcome.penalty[lane] =
          depth > 0 ? size_ * (graded_ ? std::min(depth / kFullDepth, 1.0F) : 1) : 0;
      if (!terminates_ || depth <= 0 || outcome.end[lane] == End::terminated) continue;
      // Ending at a value of zero would pay an agent whose rewards are negative for leaving. So the
      // end is worth a typical future, whatever the reward's offset, less the penalty.
      outcome.end[lane] = End::terminated;
      reward += typical_future_;
    }
  }

 private:
  // The mean square of the actions' changes, as shares of their ranges.
  [[nodiscard]] float moved(const History& history, int lane) const {
    double squares = 0;
    for (int j = 0; j < spec().action_size(); ++j) {
      const double range = spec().actions[j].high - spec().actions[j].low;
      const double change = history.action(lane)[j] - history.action(lane, 1)[j];
      if (range > 0) squares += change * change / (range * range);
    }
    return static_cast<float>(squares / spec().action_size());
  }

  std::unique_ptr<Environment> inner_;
  std::shared_ptr<const Region> region_;
  bool graded_;
  bool terminates_;
  float size_;
  float move_cost_;
  float worst_;
  float typical_future_;
  std::vector<float> depths_;
};

// Rewards a step to the next state that the outcome already holds.
class GivenStep final : public Environment {
 public:
  GivenStep(Spec spec, Reward reward) : spec_(std::move(spec)), reward_(std::move(reward)) {}
  [[nodiscard]] const Spec& spec() const override { return spec_; }
  [[nodiscard]] int window() const override { return 1; }
  void reset(int /*lane*/, Rng& /*rng*/, History& /*history*/) override {}
  void checkpoint(Checkpoint& /*keep*/) override {}
  void step(const History& history, Rng& /*rng*/, Outcome& outcome) override {
    reward_(history, outcome.next, outcome.reward);
  }

 private:
  Spec spec_;
  Reward reward_;
};

}  // namespace

RewardRange RewardRange::of(std::vector<double> rewards) {
  const auto [worst, best] = std::ranges::minmax(rewards);
  RewardRange range{.mean = inlier::mean(rewards), .worst = worst};
  const double low = quantile(rewards, 0.01);
  const double high = quantile(std::move(rewards), 0.99);
  // A sparse reward has equal quantiles, and a constant one has no range either.
  range.span = high > low ? high - low : best > worst ? best - worst : 1;
  return range;
}

void PenaltyOptions::keys(Keys& key) {
  key("kind", kind,
      "graded (grows with the distance from the data), constant, terminate (ends the episode at a "
      "pessimistic value) or none")
      .one_of({"graded", "constant", "terminate", "none"});
  key("size", size, "The full penalty for one step, in the reward's units")
      .at_least(0)
      .at_most(1e30);
  key("schedule", schedule,
      "ramp (from 0 over the first half of training), constant, or lagrange (follows the entry "
      "rate)")
      .one_of({"ramp", "constant", "lagrange"});
  key("move_cost", move_cost,
      "The cost of moving the actions across their whole range in one step, in the reward's units")
      .at_least(0)
      .at_most(1e30);
}

PenaltySchedule PenaltyOptions::parsed_schedule() const {
  if (schedule == "ramp") return PenaltySchedule::ramp;
  return schedule == "constant" ? PenaltySchedule::constant : PenaltySchedule::lagrange;
}

double PenaltyOptions::size_for(const RewardRange& rewards, double discount) const {
  if (kind == "none") return 0;
  return size.value_or(rewards.span * (kind == "terminate" ? 1 / (1 - discount) : kPenaltySpans));
}

double move_cost_for(const Dataset& data, const Part& part, const RewardRange& rewards) {
  const std::vector<std::int64_t> rows = thinned(anchors(part, 1, 2), 100'000);
  if (rows.empty()) return 0;
  double moves = 0;
  bool smooth = false;
  for (int column = data.spec.state_size(); column < data.spec.width(); ++column) {
    const Variable& action = data.spec.column(column);
    if (action.high <= action.low) continue;
    double square = 0;
    for (const std::int64_t row : rows) {
      square += std::pow(data.rows(row + 1, column) - data.rows(row, column), 2) / std::ssize(rows);
    }
    const double correlation = 1 - square / (2 * action.deviation * action.deviation);
    smooth = smooth || correlation > 0.1;
    moves += square / std::pow(action.high - action.low, 2) / data.spec.action_size();
  }
  return smooth ? rewards.span * std::min(kLoggedMoveSpans / moves, kMostMoveSpans) : 0;
}

std::unique_ptr<Environment> penalised(std::unique_ptr<Environment> inner, int lanes,
                                       std::shared_ptr<const Region> region,
                                       const PenaltyOptions& options, const RewardRange& rewards,
                                       double discount) {
  return std::make_unique<Penalised>(std::move(inner), lanes, std::move(region), options, rewards,
                                     discount);
}

Reward penalised_reward(const Spec& spec, Reward reward, int lanes,
                        std::shared_ptr<const Region> region, const PenaltyOptions& options,
                        const RewardRange& rewards) {
  const std::shared_ptr<Environment> judge =
      penalised(std::make_unique<GivenStep>(spec, std::move(reward)), lanes, std::move(region),
                options, rewards, 0);
  return [judge, outcome = Outcome(spec, lanes), unused = Rng(0)](
             const History& history, ConstRows next, std::span<float> out) mutable {
    outcome.next = next;
    judge->step(history, unused, outcome);
    std::ranges::transform(outcome.reward, outcome.penalty, out.begin(), std::minus());
  };
}

}  // namespace inlier
