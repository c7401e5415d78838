#include "inlier/verdict/step_responses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace inlier {
namespace {

constexpr std::size_t kMostTargets = 3;
constexpr std::int64_t kCandidateStarts = 2000;
constexpr double kLeastStep = 0.2;  // Deviations.
constexpr double kFarShort = 0.25;  // Of the step.

// One lane of the experiment. Set-points are [d'] values, for before and after the step.
struct Experiment {
  Target target;
  std::int64_t row;
  Vector before;
  Vector after;
};

std::vector<Experiment> plan(const FittedModels& models, const Split& split) {
  const Spec& spec = models.task.spec;
  const Dataset& logs = *models.task.logs;
  const Part learnable = joined(split.training, split.validation);
  Vector middle(spec.setpoints.size());
  for (int i = 0; i < middle.size(); ++i)
    middle[i] = static_cast<float>((spec.setpoints[i].low + spec.setpoints[i].high) / 2);
  std::vector<std::int64_t> rows =
      thinned(Anchors(learnable, models.window(), 1), kCandidateStarts);
  std::vector<Experiment> experiments;
  for (const Target& target :
       std::span(spec.targets).first(std::min(spec.targets.size(), kMostTargets))) {
    std::ranges::stable_sort(rows, {},
                             [&](auto row) { return logs.rows(row, target.observation); });
    for (const double side : {-1.0, 1.0}) {
      Experiment experiment{
          target, rows[static_cast<std::size_t>((0.5 + 0.4 * side) * rows.size())], middle, middle};
      if (const int i = target.source - spec.measured_size(); i >= 0) {
        const auto reach =
            static_cast<float>(side * (spec.setpoints[i].high - spec.setpoints[i].low) / 4);
        experiment.row = rows[rows.size() / 2];
        experiment.before[i] += reach;
        experiment.after[i] -= reach;
      }
      experiments.push_back(experiment);
    }
  }
  return experiments;
}

// Each lane's rows, for `steps` after its step.
std::vector<Matrix> carry_out(const std::vector<Experiment>& experiments,
                              const FittedModels& models, Policy& policy, int steps) {
  const Spec& spec = models.task.spec;
  const auto lanes = static_cast<int>(experiments.size());
  const auto model = models.noiseless(models.scoring_members(), models.scoring_penalty())(lanes);
  History history(spec, lanes, std::max(model->window(), policy.window()));
  Outcome outcome(spec, lanes);
  Matrix actions(lanes, spec.action_size());
  Rng unused(0);
  std::vector<Matrix> paths(lanes, Matrix(steps, spec.width()));
  for (int step = spec.setpoints.empty() ? 0 : -steps; step < steps; ++step) {
    for (int lane = 0; lane < lanes; ++lane) {
      const auto& [target, row, before, after] = experiments[lane];
      if (step == (target.source < spec.measured_size() ? 0 : -steps) || step == -steps) {
        history.start(lane,
                      models.task.logs->rows.middleRows(row - models.window() + 1, models.window()),
                      models.window());
        policy.begin(history, lane);
      }
      const std::span<float> newest = history.rewrite(lane, history.known(lane)).last(spec.width());
      std::ranges::copy(step < 0 ? before : after, newest.begin() + spec.measured_size());
    }
    policy.act(history, actions);
    history.choose(actions);
    for (int lane = 0; step >= 0 && lane < lanes; ++lane)
      std::ranges::copy(history.row(lane), &paths[lane](step, 0));
    model->step(history, unused, outcome);
    history.push(outcome.next);
  }
  return paths;
}

}  // namespace

std::vector<StepResponse> step_responses(const FittedModels& models, const Split& split,
                                         Policy& policy) {
  const std::vector<Experiment> experiments = plan(models, split);
  if (experiments.empty()) return {};
  const Spec& spec = models.task.spec;
  const std::vector<Matrix> paths =
      carry_out(experiments, models, policy, std::clamp(6 * models.window(), 150, 1000));
  std::vector<StepResponse> responses;
  for (std::size_t lane = 0; lane < paths.size(); ++lane) {
    const Target& target = experiments[lane].target;
    const double wanted = target.in(row_span(paths[lane], 0));
    const double step = wanted - paths[lane](0, target.observation);
    if (std::abs(step) < kLeastStep * spec.observations[target.observation].deviation) continue;
    responses.emplace_back(paths[lane], target.observation, wanted, spec.action_size());
  }
  return responses;
}

void judge_tracking(const std::vector<StepResponse>& responses, const Spec& spec,
                    Verdict& verdict) {
  const auto misses = [&](const StepResponse& response) {
    const Target& target =
        *std::ranges::find(spec.targets, response.observation, &Target::observation);
    return target.source >= spec.measured_size() &&
           std::abs(response.final_error) > kFarShort * std::abs(response.target - response.from());
  };
  const auto missed = std::ranges::find_if(responses, misses);
  if (missed == responses.end()) return;
  verdict.add(
      Status::caution,
      fmt::format("The policy does not follow its set-point: asked to take {} from {:.4g} to "
                  "{:.4g}, it stands at {:.4g} after {} steps. See the step responses; "
                  "train for longer, or lower the reward's other costs.",
                  spec.observations[missed->observation].name, missed->from(), missed->target,
                  missed->target + missed->final_error, missed->path.rows()));
}

Json json_of(const std::vector<StepResponse>& responses, const Spec& spec) {
  Json all = Json::array();
  for (const StepResponse& response : responses) {
    Json& one = all.emplace_back(Json{{"observation", spec.observations[response.observation].name},
                                      {"from", response.from()},
                                      {"to", response.target},
                                      {"overshoot", response.overshoot},
                                      {"final_error", response.final_error}});
    if (response.rise_steps) one["rise_steps"] = *response.rise_steps;
    if (response.settling_steps) one["settling_steps"] = *response.settling_steps;
    for (int j = 0; j < spec.action_size(); ++j)
      one["travel"][spec.actions[j].name] = response.travel[j];
  }
  return all;
}

}  // namespace inlier
