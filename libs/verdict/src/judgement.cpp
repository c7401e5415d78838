// What an evaluation's figures mean for the verdict.
#include <fmt/ranges.h>

#include "inlier/report/text.hpp"
#include "inlier/verdict/evaluation.hpp"

namespace inlier {
namespace {

using report::number;
using report::percent;

// Shares of the rollouts that could have stayed in the data, and of their steps.
constexpr double kFewLeave = 0.02;
constexpr double kManyLeave = 0.10;
constexpr double kBriefly = 0.002;
constexpr double kManyStall = 0.25;
constexpr double kManyUnseen = 0.05;  // Of the held-out starts.

void judge_gain(const Evaluation& result, Verdict& verdict) {
  const Estimate& gain = result.gain;
  const std::string figures =
      fmt::format("the estimated gain over {} steps is {} (95% interval {} to {}).", result.steps,
                  number(gain.mean), number(gain.low), number(gain.high));
  if (!(gain.mean > 0)) {
    verdict.add(Status::do_not_deploy,
                "The policy does not beat a clone of the logged controller: " + figures +
                    " Keep the controller that you have, or train for longer (agent.updates).");
  } else if (!(gain.low > 0)) {
    verdict.add(Status::caution,
                "The policy may be no better than a clone of the logged controller: " + figures +
                    " Log more, with more varied actions, to narrow the interval.");
  } else {
    verdict.add(Status::ok, "The policy beats a clone of the logged controller: " + figures);
  }
  if (gain.mean > 0 && result.gain_over_logs && !(result.gain_over_logs->low > 0)) {
    verdict.add(
        Status::caution,
        fmt::format(
            "From the same starts the policy is not clearly ahead of what the logs themselves "
            "earned ({} a step), so the clone may understate the logged controller. Add "
            "whatever that controller saw to the observations or disturbances.",
            number(result.gain_over_logs->mean)));
  }
}

void judge_leaving(const Evaluation& result, const Region& region, Verdict& verdict) {
  std::string finding = fmt::format("The policy leaves the data in {} of rollouts",
                                    percent(result.avoidable_entry_rate));
  if (result.unavoidable_share > 0) {
    finding +=
        fmt::format(", not counting the {} of logged starts that are already on their way out",
                    percent(result.unavoidable_share));
  }
  if (result.avoidable_entry_rate <= kFewLeave) return verdict.add(Status::ok, finding + ".");
  // Without a map the edge is a quantile, and one logged row in a thousand lies beyond it too.
  if (!region.is_mapped() && result.steps_outside <= kBriefly) {
    return verdict.add(Status::ok,
                       fmt::format("{}, but only for {} of steps, about as much as the logs do.",
                                   finding, percent(result.steps_outside)));
  }
  const bool often = result.avoidable_entry_rate > kManyLeave && result.steps_outside > kBriefly;
  verdict.add(often ? Status::do_not_deploy : Status::caution,
              finding +
                  ". The world model cannot be trusted there. Raise penalty.size, train for "
                  "longer, or log the plant where the policy goes.");
}

// The policy learned nothing outside the data, so it matters how often the plant is found there.
void judge_starts(const FittedModels& models, const Split& split, Verdict& verdict) {
  constexpr int kStarts = 1000;
  const Starts draw = models.starts(split.test, 1, 1);
  Rng rng = Rng(models.settings.seed).fork("unseen starts");
  Matrix states(kStarts, models.task.spec.width());
  for (int i = 0; i < kStarts; ++i) states.row(i) = draw(rng).rows.bottomRows(1);
  std::vector<float> depth(kStarts);
  std::vector<std::uint8_t> outside(kStarts);
  models.region->measure(states.leftCols(models.task.spec.state_size()), depth, outside);
  const double share = static_cast<double>(std::ranges::count(outside, 1)) / kStarts;
  if (share <= kManyUnseen) return;
  verdict.add(
      Status::caution,
      fmt::format("{} of held-out starts lie outside what the other logs cover, so the plant "
                  "will often be in states that the policy never learned. Log more "
                  "episodes, and hand over only where in_data is true.",
                  percent(share)));
}

void judge_limits(double share, Verdict& verdict) {
  const std::string finding =
      fmt::format("The policy crosses a limit in {} of rollouts.", percent(share));
  if (share <= kFewLeave) return verdict.add(Status::ok, finding);
  verdict.add(share > kManyLeave ? Status::do_not_deploy : Status::caution,
              finding + " Give the limit a wider margin, loosen max_change, or train for longer.");
}

}  // namespace

void Evaluation::judge(const FittedModels& models, const Split& split, const Traits& agent,
                       Verdict& verdict) const {
  judge_gain(*this, verdict);
  judge_leaving(*this, *models.region, verdict);
  judge_starts(models, split, verdict);
  if (beyond_limits) judge_limits(*beyond_limits, verdict);
  if (stalled_share > kManyStall && models.logs->spec.disturbances.empty()) {
    std::vector<std::string> names;
    for (const int column : models.region->columns())
      names.push_back(models.logs->spec.column(column).name);
    verdict.add(
        Status::caution,
        fmt::format("From {} of starts the policy stalls far short of the reward that it reaches "
                    "from others. From there the way to the goal probably lies beyond the logs in "
                    "{}. Log the plant making that move, or leave variables out of density.on.",
                    percent(stalled_share), fmt::join(names, ", ")));
  }
  if (agent.only_imitates) {
    verdict.add(Status::caution,
                "This agent only imitates the logged controller, so any gain is luck. Use another "
                "agent.kind to improve on it.");
  }
  if (models.held_out_members().empty()) {
    verdict.add(
        Status::caution,
        "The policy was scored in the same world model that it learned in, so it may be exploiting "
        "that model's errors. Use a fitted model with dynamics.members of 2 or more for a held-out "
        "score.");
  }
}

}  // namespace inlier
