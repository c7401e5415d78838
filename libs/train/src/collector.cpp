#include "inlier/train/collector.hpp"

#include <algorithm>

namespace inlier {

Collector::Collector(std::unique_ptr<Environment> environment, int lanes, int window, Rng rng)
    : environment_(std::move(environment)),
      history_(environment_->spec(), lanes, std::max(window, environment_->window())),
      outcome_(environment_->spec(), lanes),
      rng_(rng),
      returns_(lanes),
      lengths_(lanes) {
  std::ranges::fill(outcome_.end, End::truncated);
}

const History& Collector::ready() {
  for (int lane = 0; lane < history_.lanes(); ++lane) {
    if (outcome_.end[lane] == End::no) continue;
    environment_->reset(lane, rng_, history_);
    outcome_.end[lane] = End::no;
    returns_[lane] = 0;
    lengths_[lane] = 0;
  }
  return history_;
}

const Outcome& Collector::step(ConstRows actions, Metrics& metrics) {
  history_.choose(actions);
  environment_->step(history_, rng_, outcome_);
  history_.push(outcome_.next);
  for (int lane = 0; lane < history_.lanes(); ++lane) {
    returns_[lane] += outcome_.reward[lane];
    ++lengths_[lane];
    if (outcome_.end[lane] == End::no) continue;
    metrics.add("rollout/ep_rew_mean", returns_[lane]);
    metrics.add("rollout/ep_len_mean", lengths_[lane]);
  }
  return outcome_;
}

void Collector::checkpoint(Checkpoint& keep) {
  keep("environment", *environment_);
  keep("history", history_);
  keep("end", outcome_.end);
  keep("rng", rng_);
  keep("returns", returns_);
  keep("lengths", lengths_);
}

}  // namespace inlier
