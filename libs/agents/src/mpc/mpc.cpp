#include "inlier/agents/mpc.hpp"

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr int kLanes = 16;
constexpr int kUpdatesForEachDecision = 4;
constexpr int kStepsBetweenDecisions = 5;  // Neighbouring states would teach the same thing.
// Older decisions corrected a worse network, so only this share of all of them is kept.
constexpr double kRemembered = 0.3;

std::unique_ptr<Environment> model_of(const Problem& problem, int lanes) {
  if (!problem.model) {
    throw InputError("agent.kind: mpc plans in a world model, so it needs 'data', not 'env'.");
  }
  return problem.model(lanes);
}

// Adds rows at the bottom, and drops the oldest beyond `most`.
void append(Matrix& kept, const Matrix& rows, Eigen::Index most) {
  const Eigen::Index old = std::clamp<Eigen::Index>(most - rows.rows(), 0, kept.rows());
  Matrix both(old + rows.rows(), rows.cols());
  both.topRows(old) = kept.bottomRows(old);
  both.bottomRows(rows.rows()) = rows;
  kept = std::move(both);
}

}  // namespace

void Mpc::Options::keys(Keys& key) {
  nn::hidden_key(key, hidden);
  key("decisions", decisions, "Planned decisions that the network learns from")
      .at_least(1)
      .at_most(1e6);
  planner.keys(key);
}

Mpc::Mpc(const Options& options, const Problem& problem, Rng rng)
    : options_(options),
      discount_(static_cast<float>(problem.discount)),
      action_scale_(problem.spec),
      reward_scale_(problem),
      features_(features_for(problem)),
      mlp_(features_.size(), options.hidden, problem.spec.action_size()),
      regression_(mlp_, Matrix(0, features_.size()), Matrix(0, problem.spec.action_size()),
                  nn::Regression::Link::tanh, options.decisions * kUpdatesForEachDecision,
                  rng.fork("network")),
      policy_(problem.spec, features_, mlp_, regression_.parameters().data()),
      planner_(options.planner, problem.spec.action_size()),
      model_(model_of(problem, options.planner.samples)),
      collector_(problem.environment(kLanes), kLanes, std::max(problem.window, model_->window()),
                 rng.fork("environment")),
      futures_(problem.spec, options.planner.samples, collector_.history().window()),
      outcome_(problem.spec, options.planner.samples),
      seen_(0, features_.size()),
      chosen_(0, problem.spec.action_size()),
      rng_(rng.fork("plans")) {}

void Mpc::step(Metrics& metrics) {
  if (progress().done % (kLanes * kUpdatesForEachDecision) == 0) plan_in_every_lane(metrics);
  regression_.step(metrics);
}

void Mpc::plan_in_every_lane(Metrics& metrics) {
  const History& history = collector_.ready();
  Matrix seen(kLanes, seen_.cols());
  Matrix chosen(kLanes, chosen_.cols());
  Matrix actions = chosen;
  features_.encode(history, seen);
  policy_.act(history, actions);
  for (int lane = 0; lane < kLanes; ++lane) {
    std::vector<float> plan(options_.planner.horizon * actions.cols());
    // A correction of 2 reaches from one bound to the other.
    planner_.improve(plan, 2, std::bind_front(&Mpc::simulate, this, lane), rng_);
    for (int j = 0; j < actions.cols(); ++j) {
      chosen(lane, j) =
          std::clamp(action_scale_.to_unit(j, actions(lane, j)) + plan[j], -1.0F, 1.0F);
      actions(lane, j) = action_scale_.to_plant(j, chosen(lane, j));
    }
  }
  collector_.step(actions, metrics);
  // Every wish beyond max_change plans alike, so the network learns the one that was applied.
  for (int lane = 0; history.window() > 1 && lane < kLanes; ++lane) {
    for (int j = 0; j < actions.cols(); ++j)
      chosen(lane, j) = action_scale_.to_unit(j, history.action(lane, 1)[j]);
  }
  const auto most =
      static_cast<Eigen::Index>(kRemembered * static_cast<double>(options_.decisions));
  append(seen_, seen, most);
  append(chosen_, chosen, most);
  regression_.replace_rows(seen_, chosen_);

  for (auto left = rng_.index(2 * kStepsBetweenDecisions); left > 0; --left) {
    policy_.act(collector_.ready(), actions);
    collector_.step(actions, metrics);
  }
}

void Mpc::simulate(int lane, ConstRows plans, std::span<float> returns) {
  const History& history = collector_.history();
  const int samples = futures_.lanes();
  const auto m = static_cast<int>(chosen_.cols());
  for (int i = 0; i < samples; ++i) {
    std::ranges::copy(history.last(lane, history.window()),
                      futures_.rewrite(i, history.known(lane)).begin());
  }
  std::ranges::fill(returns, 0);
  std::vector<float> weights(samples, 1);
  Matrix actions(samples, m);
  for (int step = 0; step < options_.planner.horizon; ++step) {
    policy_.act(futures_, actions);
    for (int i = 0; i < samples; ++i) {
      for (int j = 0; j < m; ++j) {
        actions(i, j) = action_scale_.to_plant(
            j, action_scale_.to_unit(j, actions(i, j)) + plans(i, step * m + j));
      }
    }
    futures_.choose(actions);
    model_->step(futures_, rng_, outcome_);
    futures_.push(outcome_.next);
    for (int i = 0; i < samples; ++i) {
      returns[i] += weights[i] * (reward_scale_.reward(outcome_.reward[i], outcome_.end[i]) -
                                  reward_scale_.penalty(outcome_.penalty[i]));
      weights[i] *= outcome_.end[i] == End::terminated ? 0 : discount_;
    }
  }
}

void Mpc::checkpoint(Checkpoint& keep) {
  keep("regression", regression_);
  keep("collector", collector_);
  keep("seen", seen_);
  keep("chosen", chosen_);
  keep("rng", rng_);
  if (keep.restoring()) regression_.replace_rows(seen_, chosen_);
}

}  // namespace inlier
