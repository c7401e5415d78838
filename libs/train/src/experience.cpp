#include "inlier/train/experience.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"
#include "inlier/train/penalty_weight.hpp"

namespace inlier {
namespace {

// Every wish beyond max_change has the same effect, so without a cost a policy drifts to the
// bounds, and then swings between them.
float cost_of_cut(const ActionScale& scale, const std::vector<bool>& discrete,
                  std::span<const float> wanted, std::span<const float> applied) {
  float sum = 0;
  for (int j = 0; j < std::ssize(wanted); ++j) {
    if (!discrete[j]) sum += std::abs(scale.to_unit(j, wanted[j]) - scale.to_unit(j, applied[j]));
  }
  return static_cast<float>(RewardScale::kSpan / 2) * sum / static_cast<float>(wanted.size());
}

Experience::Coding usual_coding(const Problem& problem, const Features& features) {
  return {problem.window, features.size(), problem.spec.action_size(),
          [own = features](const History& history, Rows out) mutable { own.encode(history, out); },
          [scale = ActionScale(problem.spec)](ConstRows actions, Rows commands) {
            for (int lane = 0; lane < actions.rows(); ++lane) {
              for (int j = 0; j < actions.cols(); ++j)
                commands(lane, j) = scale.to_plant(j, actions(lane, j));
            }
          }};
}

}  // namespace

Features features_for(const Problem& problem) {
  return problem.logs ? Features(problem.spec, *problem.logs, problem.training, problem.window)
                      : Features(problem.spec, problem.window);
}

RewardScale::RewardScale(const Problem& problem)
    : factor_(static_cast<float>(kSpan / problem.reward_span)),
      mean_(static_cast<float>(problem.reward_mean)),
      mean_for_ever_(static_cast<float>(problem.reward_mean / (1 - problem.discount))) {}

Experience::Experience(const Problem& problem, int lanes, std::int64_t capacity, Rng rng,
                       std::optional<Coding> coding)
    : features_(features_for(problem)),
      action_scale_(problem.spec),
      coding_(coding ? std::move(*coding) : usual_coding(problem, features_)),
      reward_scale_(problem),
      schedule_(problem.penalty_schedule),
      collector_(problem.environment(lanes), lanes, coding_.window, rng),
      replay_(capacity),
      newest_(lanes, coding_.features, coding_.actions),
      actions_(lanes, problem.spec.action_size()),
      penalty_weight_(first_penalty_weight(schedule_)) {
  for (const Variable& action : problem.spec.actions) discrete_.push_back(action.is_discrete());
}

void Experience::collect(const Explore& explore, double share, Metrics& metrics) {
  coding_.encode(collector_.ready(), newest_.now());
  explore(newest_.now(), newest_.action());
  coding_.decode(newest_.action(), actions_);
  const Outcome& outcome = collector_.step(actions_, metrics);
  coding_.encode(collector_.history(), newest_.next());
  for (int lane = 0; lane < actions_.rows(); ++lane) {
    newest_.reward()[lane] = reward_scale_.reward(outcome.reward[lane], outcome.end[lane]);
    if (collector_.history().window() > 1) {
      newest_.reward()[lane] -= cost_of_cut(action_scale_, discrete_, row_span(actions_, lane),
                                            collector_.history().action(lane, 1));
    }
    newest_.penalty()[lane] = reward_scale_.penalty(outcome.penalty[lane]);
    newest_.continues()[lane] = outcome.end[lane] == End::terminated ? 0 : 1;
  }
  if (const int dropped = replay_.add(newest_); dropped > 0) {
    metrics.add("rollout/steps_not_finite", dropped);
  }
  steps_ += actions_.rows();
  weigh_penalty(outcome, share, metrics);
}

void Experience::weigh_penalty(const Outcome& outcome, double share, Metrics& metrics) {
  const double outside =
      static_cast<double>(std::ranges::count(outcome.outside, 1)) / std::ssize(outcome.outside);
  penalty_weight_ = penalty_weight_after(schedule_, penalty_weight_, {share_, share, outside});
  if (schedule_ == PenaltySchedule::lagrange) metrics.add("train/penalty_weight", penalty_weight_);
  share_ = share;
}

void Experience::sample(Rng& rng, Transitions& batch) const {
  if (replay_.size() == 0) throw Error("the environment gave no step with finite values");
  replay_.sample(rng, batch);
  batch.reward() -= static_cast<float>(penalty_weight_) * batch.penalty();
}

void Experience::checkpoint(Checkpoint& keep) {
  keep("collector", collector_);
  keep("replay", replay_);
  keep("steps", steps_);
  keep("share", share_);
  keep("penalty_weight", penalty_weight_);
}

}  // namespace inlier
