#include "training_plan.hpp"

#include "inlier/task/forecasts.hpp"
#include "inlier/world_model/folds.hpp"
#include "smooth_plant.hpp"

namespace inlier {
namespace {

constexpr double kActionOffset = 0.15;
constexpr int kHistoryToCancelOffsets = 16;
constexpr double kTrim = 0.5;

// A loop with a dead time swings with a period of up to four of them, and a rollout must show that.
// The usual rollouts do for a short one.
int steps_past_dead_time(const FittedModels& models) {
  constexpr int kShortDeadTime = 32;
  constexpr int kMostSteps = 2000;
  return models.dead_time > kShortDeadTime ? std::min(6 * models.dead_time, kMostSteps) : 0;
}

// A wider plant needs more, and so do set-points and long dead times, as far as the model's size
// makes them cheap.
int polish_updates(const FittedModels& models, int steps) {
  constexpr double kMostWeightsVisited = 2e10;  // By one lane; about a minute.
  const Spec& spec = models.task.spec;
  const auto cost = static_cast<double>(models.members().front()->cost());
  const double visited =
      steps *
      (cost > 0 ? cost : 1.0 * models.window() * Dynamics::kCostOfAValue * spec.present_width());
  const bool is_hard = !spec.setpoints.empty() || steps_past_dead_time(models) > 0;
  const double wanted = std::max(200 * (spec.present_width() - 1), is_hard ? 1500 : 0);
  return static_cast<int>(
      std::clamp(std::min(wanted, kMostWeightsVisited / visited), 400.0, 2500.0));
}

}  // namespace

RolloutOptions planned_rollouts(const Config& config, const PreparedLogs& logs,
                                const FittedModels& models, double move_cost) {
  const RolloutOptions& given = config.rollouts;
  const int window = models.window();
  const bool regulates = !models.task.spec.targets.empty();
  const int enough =
      std::min(kHistoryToCancelOffsets, candidate_windows(*logs.data, logs.learnable).back());
  // To pay for a move, to bound one or to hold still, a policy must see its last action.
  const bool sees_last = move_cost > 0 || config.task.has_fallback;
  const int least =
      std::max(sees_last ? 2 : 1, least_history(models.task.spec, config.task.reward));
  const int history =
      std::max(given.history.value_or(std::max(window, regulates ? enough : 1)), least);
  const bool cancels = regulates && 2 * history >= kHistoryToCancelOffsets;
  return {
      .steps = given.steps.value_or(
          std::max({std::clamp(3 * history, 50, 400), steps_past_dead_time(models),
                    longest_forecast(models.task.spec)})),
      .action_offset = given.action_offset.value_or(cancels ? kActionOffset : 0),
      .action_delay = given.action_delay.value_or(regulates ? window / 16 : models.dead_time / 16),
      .history = history,
      .trim = given.trim.value_or(cancels ? kTrim : 0)};
}

Polish::Options planned_polish(const Config& config, const FittedModels& models, int history) {
  const bool suits = config.agent.traits.refinable && has_slopes(models) &&
                     (config.penalty.kind == "graded" || config.penalty.kind == "none");
  Polish::Options options = config.polish.completed(history);
  if (!config.polish.steps)
    options.steps = std::max(
        {*options.steps, steps_past_dead_time(models), 2 * longest_forecast(models.task.spec)});
  if (!config.polish.updates) options.updates = suits ? polish_updates(models, *options.steps) : 0;
  return options;
}

}  // namespace inlier
