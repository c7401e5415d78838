// What an evaluation's figures mean for the verdict.
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "inlier/report/text.hpp"
#include "inlier/verdict/evaluation.hpp"

namespace inlier {
namespace {

using report::percent;

// Shares of the rollouts that could have stayed in the data, and of their steps.
constexpr double kFewLeave = 0.02;
constexpr double kManyLeave = 0.10;
constexpr double kBriefly = 0.002;
// Above three dimensions the edge is a quantile, which the logs cross too.
constexpr double kFewSteps = 0.05;
constexpr double kMostSteps = 0.5;
constexpr double kManyStall = 0.25;
constexpr double kManyUnseen = 0.05;  // Of the held-out starts.

void judge_leaving(const Evaluation& result, const Region& region, Verdict& verdict) {
  std::string finding = fmt::format("The policy leaves the data in {} of rollouts",
                                    percent(result.avoidable_entry_rate));
  if (result.unavoidable_share > 0) {
    finding +=
        fmt::format(", not counting the {} of logged starts that are already on their way out",
                    percent(result.unavoidable_share));
  }
  if (result.avoidable_entry_rate <= kFewLeave) return verdict.add(Status::ok, finding + ".");
  if (!region.is_mapped()) {
    finding += fmt::format(", for {} of steps.", percent(result.steps_outside));
    if (result.steps_outside <= kFewSteps) return verdict.add(Status::ok, finding);
    verdict.add(
        Status::caution,
        finding +
            " Log the plant where the policy goes (`inlier step-test` plans it), or lower trust.");
    verdict.reasons.back().provisional = result.steps_outside < kMostSteps;
    return;
  }
  const bool often = result.avoidable_entry_rate > kManyLeave && result.steps_outside > kBriefly;
  verdict.add(often ? Status::do_not_deploy : Status::caution,
              finding +
                  ". The world model cannot be trusted there. Log the plant where the policy goes "
                  "(`inlier step-test` plans it), "
                  "or lower trust.");
  // Noise carries the held-out logs across the edge too.
  verdict.reasons.back().provisional =
      result.avoidable_entry_rate <= kManyLeave &&
      result.steps_outside <= std::min(region.figures().value("validation_outside", 0.0), kBriefly);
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
      fmt::format(
          "{} of held-out starts lie outside what the other logs cover, so the plant "
          "will often be in states that the policy never learned. Log more "
          "episodes (`inlier step-test` plans them), and hand over only where in_data is true.",
          percent(share)));
  // Of a few episodes, one odd opening makes a twentieth of the starts.
  verdict.reasons.back().provisional = share < 2 * kManyUnseen;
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
                    "{}. Log the plant making that move (`inlier step-test` plans a test), or "
                    "leave variables out of density.on.",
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
