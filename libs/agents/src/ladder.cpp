#include "inlier/agents/ladder.hpp"

namespace inlier {

Ladder::Ladder(const Polish::Options& options, const Problem& problem, const graph::Graph& clone,
               Polish::Plants plants, Rng rng)
    : options_(options.completed(problem.window)),
      problem_(problem),
      clone_(nn::PolicyWeights::of(clone).value()),
      plants_(std::move(plants)),
      rng_(rng) {
  begin_rung();
}

void Ladder::begin_rung() {
  const std::size_t rung = policies_.size();
  current_ = nullptr;
  if (rung == kRungs) return;
  std::optional<Polish::Anchor> anchor;
  if (rung < kTiedRungs.size()) anchor = {clone_, kTiedRungs[rung].departure};
  current_ = std::make_unique<Polish>(
      options_, problem_, rung == 0 ? clone_ : nn::PolicyWeights::of(policies_.back()).value(),
      plants_, std::move(anchor), rng_.fork("rung", rung));
}

void Ladder::step(Metrics& metrics) {
  current_->step(metrics);
  if (current_->progress().done < *options_.updates) return;
  policies_.push_back(graph_of(current_->policy(), problem_.spec));
  begin_rung();
}

Progress Ladder::progress() const {
  const std::int64_t done = std::ssize(policies_) * *options_.updates;
  return {done + (current_ ? current_->progress().done : 0),
          std::int64_t{kRungs} * *options_.updates, "updates"};
}

void Ladder::checkpoint(Checkpoint& keep) {
  keep("policies", policies_);
  if (keep.restoring()) begin_rung();
  if (current_) keep("current", *current_);
}

}  // namespace inlier
