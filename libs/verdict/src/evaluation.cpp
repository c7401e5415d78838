#include "inlier/verdict/evaluation.hpp"

#include <numeric>

#include <nlohmann/json.hpp>
#include "inlier/core/features.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/core/statistics.hpp"

namespace inlier {
namespace {

constexpr int kStarts = 256;
constexpr int kPathsDrawn = 12;
constexpr int kEarly = 30;  // Steps in which a start, not the policy, may be to blame.

// The mean action, and up to eight corners of the bounds.
std::vector<FunctionPolicy> constant_policies(const Spec& spec, Rng rng) {
  const int m = spec.action_size();
  std::vector<FunctionPolicy> policies;
  for (int corner = -1; corner < (1 << std::min(m, 3)); ++corner) {
    Vector action(m);
    for (int j = 0; j < m; ++j) {
      const Variable& bounds = spec.actions[j];
      const bool high = j < 3 ? (corner >> j & 1) != 0 : rng.uniform() < 0.5;
      action[j] = static_cast<float>(corner < 0 ? bounds.mean : high ? bounds.high : bounds.low);
    }
    policies.emplace_back(
        [action](const History&, Rows actions) { actions.rowwise() = action.transpose(); });
  }
  return policies;
}

// Runs a policy from each of these starts, in one member, with the same noise every time.
std::vector<Rollout> roll_from(const FittedModels& models,
                               const std::shared_ptr<const Dynamics>& member,
                               const std::vector<Start>& starts, Policy& policy,
                               Paths paths = Paths::dropped) {
  const auto lanes = static_cast<int>(starts.size());
  const auto in_turn = [&starts, next = std::size_t{0}](Rng& /*rng*/) mutable {
    return starts[next++];
  };
  const PenaltyOptions penalty = models.scoring_penalty();
  // Only limits need whole paths, and those of a wide plant are large.
  return roll_out(*models.environment(models.noisy({member}, in_turn, penalty), penalty)(lanes),
                  lanes, policy, Rng(models.settings.seed).fork("trial"),
                  std::max(paths, models.task.limits.empty() ? Paths::dropped : Paths::kept));
}

// The first step at which a rollout goes wrong, or 0.
using FirstFault = std::function<int(const Rollout&)>;

// Some logged starts are already on their way out, and no policy is to blame for those. A start is
// one of them if the policy fails early, and the clone and every constant action fail about then.
std::vector<bool> find_unavoidable(const FittedModels& models,
                                   const std::shared_ptr<const Dynamics>& member,
                                   const std::vector<Start>& starts,
                                   const std::vector<Rollout>& rollouts, Policy& clone,
                                   const FirstFault& first_fault, int early) {
  constexpr int kGrace = 10;
  std::vector<int> suspects;
  std::vector<Start> short_starts;
  for (int i = 0; i < std::ssize(starts); ++i) {
    const int failed = first_fault(rollouts[i]);
    if (failed == 0 || failed > early) continue;
    suspects.push_back(i);
    short_starts.push_back(starts[i]);
    short_starts.back().length = std::min(starts[i].length, failed + kGrace);
  }
  std::vector<bool> unavoidable(starts.size());
  if (suspects.empty()) return unavoidable;
  for (const int i : suspects) unavoidable[i] = true;
  const auto try_policy = [&](Policy& probe) {
    const std::vector<Rollout> tried = roll_from(models, member, short_starts, probe);
    for (std::size_t k = 0; k < suspects.size(); ++k) {
      if (first_fault(tried[k]) == 0) unavoidable[suspects[k]] = false;
    }
  };
  try_policy(clone);
  for (FunctionPolicy& probe : constant_policies(models.logs->spec, Rng(models.settings.seed)))
    try_policy(probe);
  return unavoidable;
}

// The first step from `from` on that crosses a limit, or else the last if it is still beyond one.
// The model's noise alone can carry a reading a little past.
int first_crossing(const Rollout& rollout, const std::vector<Limit>& limits, int from) {
  bool was_within = false;
  for (int step = from; step <= rollout.steps; ++step) {
    const bool beyond = std::ranges::any_of(limits, [&](const Limit& limit) {
      return limit.excess(row_span(rollout.path, step)) > limit.margin / 3;
    });
    if (beyond && (was_within || step == rollout.steps)) return step;
    was_within = was_within || !beyond;
  }
  return 0;
}

// A start that is rushing at a limit is excused, until it has had time to turn.
int count_crossings(const FittedModels& models, const std::shared_ptr<const Dynamics>& member,
                    const std::vector<Start>& starts, const std::vector<Rollout>& rollouts,
                    Policy& clone) {
  if (models.task.limits.empty()) return 0;
  const int early = std::max(kEarly, models.window());
  const auto crossing = [&](const Rollout& rollout, int from = 0) {
    return first_crossing(rollout, models.task.limits, from);
  };
  const std::vector<bool> excused =
      find_unavoidable(models, member, starts, rollouts, clone, crossing, early);
  int count = 0;
  for (std::size_t i = 0; i < rollouts.size(); ++i)
    count += crossing(rollouts[i], excused[i] ? early : 0) > 0 ? 1 : 0;
  return count;
}

double share_stalled(const std::vector<Rollout>& rollouts, double span) {
  std::vector<double> endings;
  for (const Rollout& rollout : rollouts) {
    const int count = (rollout.steps + 3) / 4;
    endings.push_back(std::accumulate(rollout.rewards.end() - count, rollout.rewards.end(), 0.0) /
                      count);
  }
  const double far_short = quantile(endings, 0.98) - 0.35 * span;
  return static_cast<double>(
             std::ranges::count_if(endings, [&](double value) { return value < far_short; })) /
         static_cast<double>(endings.size());
}

}  // namespace

Estimate Estimate::of(const std::vector<double>& values) {
  const double centre = inlier::mean(values);
  const double reach = 1.96 * deviation(values) / std::sqrt(values.size());
  return {centre, centre - reach, centre + reach};
}

void to_json(Json& json, const Estimate& estimate) {
  json = {{"mean", estimate.mean}, {"low", estimate.low}, {"high", estimate.high}};
}

RunReport::Score score_row(std::string name, const std::vector<Rollout>& rollouts) {
  std::vector<double> returns(rollouts.size());
  std::ranges::transform(rollouts, returns.begin(), &Rollout::reward);
  const Estimate estimate = Estimate::of(returns);
  const Score means = score(rollouts);
  return {std::move(name), estimate.mean,    estimate.low,
          estimate.high,   means.entry_rate, means.penalty};
}

Json json_of(const RunReport::Score& score) {
  Json json = {{"return", Estimate{score.mean_return, score.low, score.high}}};
  if (score.entry_rate) json["entry_rate"] = *score.entry_rate;
  if (score.penalty) json["penalty"] = *score.penalty;
  return json;
}

Evaluation::Evaluation(const FittedModels& models, const Split& split, const Contender& policy,
                       const Contender& clone, const Gain& over_logs, int threads)
    : steps(models.horizon()) {
  const Starts draw = models.starts(split.test, steps, policy.make()->window());
  Rng rng = Rng(models.settings.seed).fork("test starts");
  std::vector<Start> starts(kStarts);
  std::ranges::generate(starts, [&] { return draw(rng); });

  const FittedModels::Members scoring = models.scoring_members();
  std::vector<Rollout> ours;
  std::vector<Rollout> theirs;
  std::vector<double> gains(kStarts);
  double avoidable = 0;
  double avoidable_steps = 0;
  double crossings = 0;
  struct InOneMember {
    std::vector<Rollout> own;
    std::vector<Rollout> cloned;
    std::vector<bool> unavoidable;
    int crossings = 0;
  };
  std::vector<InOneMember> results(scoring.size());
  parallel_for(static_cast<int>(scoring.size()), threads, [&](int k) {
    const std::unique_ptr<Policy> copy = clone.make();
    InOneMember& result = results[k];
    result.own = roll_from(models, scoring[k], starts, *policy.make(),
                           k == 0 ? Paths::kept : Paths::rewards_only);
    result.cloned = roll_from(models, scoring[k], starts, *copy);
    result.unavoidable = find_unavoidable(models, scoring[k], starts, result.own, *copy,
                                          &Rollout::first_outside, kEarly);
    result.crossings = count_crossings(models, scoring[k], starts, result.own, *copy);
  });
  for (auto& [own, cloned, unavoidable, crossed] : results) {
    crossings += crossed;
    for (int i = 0; i < kStarts; ++i) {
      gains[i] += (own[i].reward - cloned[i].reward) / static_cast<double>(scoring.size());
      if (unavoidable[i]) continue;
      ++avoidable;
      avoidable_steps += own[i].steps;
      avoidable_entry_rate += own[i].steps_outside > 0 ? 1 : 0;
      steps_outside += own[i].steps_outside;
      if (std::ssize(paths) < kPathsDrawn && own[i].path.size() > 0) paths.push_back(own[i].path);
    }
    std::ranges::move(own, std::back_inserter(ours));
    std::ranges::move(cloned, std::back_inserter(theirs));
  }
  avoidable_entry_rate /= std::max(avoidable, 1.0);
  steps_outside /= std::max(avoidable_steps, 1.0);
  unavoidable_share = 1 - avoidable / static_cast<double>(ours.size());

  gain = Estimate::of(gains);
  const double reach =
      std::hypot(gain.high - gain.mean, over_logs.model_doubt() * score(ours).steps);
  gain = {gain.mean, gain.mean - reach, gain.mean + reach};
  if (!models.task.limits.empty()) beyond_limits = crossings / static_cast<double>(ours.size());
  stalled_share = share_stalled(ours, models.rewards.span);
  policy_score = score_row("Policy", ours);
  clone_score = score_row("Clone of the logged controller", theirs);
}

Json Evaluation::json() const {
  Json result = {{"steps", steps},
                 {"policy", json_of(policy_score)},
                 {"clone", json_of(clone_score)},
                 {"gain", gain}};
  if (beyond_limits) result["policy"]["beyond_limits"] = *beyond_limits;
  result["policy"].update({{"avoidable_entry_rate", avoidable_entry_rate},
                           {"unavoidable_starts", unavoidable_share},
                           {"steps_outside", steps_outside}});
  return result;
}

}  // namespace inlier
