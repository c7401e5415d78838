#include "inlier/task/penalty.hpp"

#include <algorithm>

#include "inlier/core/statistics.hpp"

namespace inlier {
namespace {

constexpr double kPenaltySpans = 30;
// Above three dimensions the edge is a quantile, which noise alone carries the logs across. A wall
// there would drown the reward, so the penalty is a slope that goes on rising.
constexpr double kGuidingSpans = 0.2;
constexpr float kFullDepth = 3;  // Bandwidths at which a graded penalty reaches its size.
// At a limit itself, in spans. It grows with the square of the way through the margin, and beyond
// the limit ever more slowly: logged starts out there would drown the reward.
constexpr double kLimitSpans = 1;

}  // namespace

class Penalty::Penalised final : public Environment {
 public:
  Penalised(std::unique_ptr<Environment> inner, int lanes, Penalty penalty)
      : inner_(std::move(inner)), penalty_(std::move(penalty)), depths_(lanes) {}

  [[nodiscard]] const Spec& spec() const override { return inner_->spec(); }
  [[nodiscard]] int window() const override { return inner_->window(); }
  void reset(int lane, Rng& rng, History& history) override { inner_->reset(lane, rng, history); }
  void checkpoint(Checkpoint& keep) override { inner_->checkpoint(keep); }

  void step(const History& history, Rng& rng, Outcome& outcome) override {
    inner_->step(history, rng, outcome);
    penalty_.measure(outcome.next, outcome.penalty, depths_, outcome.outside);
    for (int lane = 0; lane < history.lanes(); ++lane) {
      float& reward = outcome.reward[lane];
      if (!std::isfinite(reward)) reward = penalty_.worst_;
      if (!penalty_.terminates_ || depths_[lane] <= 0 || outcome.end[lane] == End::terminated)
        continue;
      // Ending at a value of zero would pay an agent whose rewards are negative for leaving. So the
      // end is worth a typical future, whatever the reward's offset, less the penalty.
      outcome.end[lane] = End::terminated;
      reward += penalty_.typical_future_;
    }
  }

 private:
  std::unique_ptr<Environment> inner_;
  Penalty penalty_;
  std::vector<float> depths_;
};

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

double PenaltyOptions::size_for(const RewardRange& rewards, double discount, bool mapped) const {
  if (kind == "none") return 0;
  if (kind == "graded" && !mapped) return size.value_or(rewards.span * kGuidingSpans);
  return size.value_or(rewards.span * (kind == "terminate" ? 1 / (1 - discount) : kPenaltySpans));
}

Penalty::Penalty(std::shared_ptr<const Region> region, const PenaltyOptions& options,
                 const RewardRange& rewards, double discount, std::vector<Limit> limits)
    : region_(std::move(region)),
      limits_(std::move(limits)),
      graded_(options.kind == "graded"),
      terminates_(options.kind == "terminate"),
      size_(static_cast<float>(options.size_for(rewards, discount, region_->is_mapped()))),
      limit_size_(kLimitSpans * rewards.span),
      worst_(static_cast<float>(rewards.worst)),
      typical_future_(static_cast<float>(rewards.mean * discount / (1 - discount))) {}

float Penalty::share_at(float depth) const {
  if (!graded_) return 1;
  constexpr double kLevelsOff = 10;
  const double way = depth / kFullDepth;
  return static_cast<float>(region_->is_mapped() ? std::min(way, 1.0)
                                                 : kLevelsOff * std::log1p(way * way / kLevelsOff));
}

void Penalty::measure(ConstRows states, std::span<float> penalty, std::span<float> depth,
                      std::span<std::uint8_t> outside) const {
  region_->measure(states, depth, outside);
  for (Eigen::Index i = 0; i < states.rows(); ++i) {
    penalty[i] = depth[i] > 0 ? size_ * share_at(depth[i]) : 0;
    for (const Limit& limit : limits_) {
      const double way = 1 + limit.excess(row_span(states, i)) / limit.margin;
      if (way <= 0) continue;
      const double spans = way < 1 ? way * way : 1 + 2 * std::log(way);
      penalty[i] += static_cast<float>(limit_size_ * spans);
    }
  }
}

Vector Penalty::operator()(ConstRows states) const {
  Vector penalty(states.rows());
  std::vector<float> depth(states.rows());
  std::vector<std::uint8_t> outside(states.rows());
  measure(states, std::span(penalty.data(), penalty.size()), depth, outside);
  return penalty;
}

std::unique_ptr<Environment> Penalty::around(std::unique_ptr<Environment> inner, int lanes) const {
  return std::make_unique<Penalised>(std::move(inner), lanes, *this);
}

}  // namespace inlier
