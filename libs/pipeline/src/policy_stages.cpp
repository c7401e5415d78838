#include "policy_stages.hpp"

#include "deployment.hpp"
#include "inlier/agents/clone.hpp"
#include "inlier/agents/discrete_clone.hpp"
#include "inlier/agents/imitation.hpp"
#include "inlier/agents/ladder.hpp"
#include "inlier/controller/graph_policy.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/task/forecasts.hpp"
#include "inlier/task/move_cost.hpp"
#include "inlier/train/rollouts.hpp"
#include "inlier/train/safe_action.hpp"
#include "inlier/world_model/folds.hpp"
#include "smooth_plant.hpp"

namespace inlier {
namespace {

constexpr int kValidationLanes = 192;
constexpr int kRungsInAPolish = 5;
constexpr int kBlindLanes = 24;
constexpr double kActionOffset = 0.15;
constexpr int kHistoryToCancelOffsets = 16;
constexpr double kFewRandomActions = 0.05;
constexpr double kTrim = 0.5;
// In spans a step. Whoever gives set-points wants them met, at some cost.
constexpr double kTrimMayCost = 0.005;
constexpr double kTrimMayCostWithSetpoints = 0.02;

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
  constexpr int kWeightsForAColumn = 200;  // What the policy and the linear path cost, as weights.
  const Spec& spec = models.task.spec;
  const auto cost = static_cast<double>(models.members().front()->cost());
  const double visited =
      steps * (cost > 0 ? cost : 1.0 * models.window() * kWeightsForAColumn * spec.present_width());
  const bool is_hard = !spec.setpoints.empty() || steps_past_dead_time(models) > 0;
  const double wanted = std::max(200 * (spec.present_width() - 1), is_hard ? 1500 : 0);
  return static_cast<int>(
      std::clamp(std::min(wanted, kMostWeightsVisited / visited), 400.0, 2500.0));
}

}  // namespace

PolicyStages::PolicyStages(const Config& config, const PreparedLogs& logs,
                           const FittedModels& models, const Json& models_key,
                           const Hardware& hardware, RunWriter& writer)
    : logs_(logs),
      models_(models),
      config_(config),
      writer_(writer),
      penalty_(config_.penalty),
      rollouts_(config_.rollouts) {
  penalty_.size =
      penalty_.size_for(logs.rewards, models_.settings.discount, models.region->is_mapped());
  penalty_.move_cost =
      penalty_.move_cost.value_or(logs.rewards.span * move_spans_for(*logs.data, logs.learnable));
  writer.record_choices("penalty", {{"size", *penalty_.size}, {"move_cost", *penalty_.move_cost}});
  choose_rollouts();
  inputs_ = {models_key,
             config_.resolved["reward"],
             config_.resolved["penalty"],
             models.task.spec.without_units(),
             config_.resolved["limits"],
             models_.settings.discount,
             *rollouts_.steps,
             *rollouts_.history,
             *rollouts_.action_offset,
             *rollouts_.action_delay};
  problem_ = {
      .spec = models.task.spec,
      .discount = models_.settings.discount,
      .environment = models.environment(
          training_model(models.training_members(), logs.learnable, *rollouts_.steps), penalty_),
      .window = *rollouts_.history,
      .reward_mean = logs.rewards.mean,
      .reward_span = logs.rewards.span,
      .penalty_schedule = penalty_.parsed_schedule(),
      .hardware = hardware,
      .logs = models.task.logs,
      .training = logs.learnable,
      .reward = models.reward(),
      .model = models.noiseless(models.training_members(), penalty_)};
}

void PolicyStages::choose_rollouts() {
  const int window = models_.window();
  const bool regulates = !models_.task.spec.targets.empty();
  const int enough =
      std::min(kHistoryToCancelOffsets, candidate_windows(*logs_.data, logs_.learnable).back());
  // To pay for a move, to bound one or to hold still, a policy must see its last action.
  const bool sees_last = *penalty_.move_cost > 0 || config_.task.has_fallback;
  const int least =
      std::max(sees_last ? 2 : 1, least_history(models_.task.spec, config_.task.reward));
  const int history =
      std::max(rollouts_.history.value_or(std::max(window, regulates ? enough : 1)), least);
  const bool cancels = regulates && 2 * history >= kHistoryToCancelOffsets;
  rollouts_ = {.steps = rollouts_.steps.value_or(
                   std::max({std::clamp(3 * history, 50, 400), steps_past_dead_time(models_),
                             longest_forecast(models_.task.spec)})),
               .action_offset = rollouts_.action_offset.value_or(cancels ? kActionOffset : 0),
               .action_delay = rollouts_.action_delay.value_or(regulates ? window / 16
                                                                         : models_.dead_time / 16),
               .history = history,
               .trim = rollouts_.trim.value_or(cancels ? kTrim : 0)};
  writer_.record_choices("rollouts", {{"steps", *rollouts_.steps},
                                      {"action_offset", *rollouts_.action_offset},
                                      {"action_delay", *rollouts_.action_delay},
                                      {"history", history}});
}

LearnedPlant PolicyStages::training_model(FittedModels::Members members, const Part& starts,
                                          int steps) const {
  LearnedPlant model = models_.noisy(std::move(members),
                                     models_.starts(starts, steps, *rollouts_.history), penalty_);
  model.faults = {*rollouts_.action_offset, *rollouts_.action_delay};
  if (!model.spec.setpoints.empty()) model.setpoint_change = 1.0 / models_.horizon();
  // Learning from held reports gave far less even policies. They are only chosen and judged so.
  model.report_steps.clear();
  return model;
}

FittedModels::MakeEnvironment PolicyStages::validation() const {
  LearnedPlant model =
      training_model(models_.training_members(), logs_.split.validation, models_.horizon());
  model.report_steps = models_.report_steps;
  return models_.environment(std::move(model), models_.scoring_penalty());
}

BestPolicy PolicyStages::selection() const {
  return {validation(), kValidationLanes, Rng(config_.seed).fork("validation")};
}

void PolicyStages::Clones::checkpoint(Checkpoint& keep) {
  usual.checkpoint(keep);
  if (keep.restoring() && keep.has("mean")) mean.emplace();
  if (mean) keep("mean", *mean);
}

PolicyStages::Clones PolicyStages::clones() const {
  // They see what the other candidates see, so that those can start from them. No other key of the
  // reward or the penalty retrains them.
  const Spec& spec = problem_.spec;
  Clones result{{.width = spec.width()}};
  Json inputs = {logs_.inputs, problem_.window, spec.without_units()};
  if (spec.has_discrete_action()) inputs.push_back("mean");
  writer_.stages.run("clone", inputs, result, [&](const TrainOptions& options) {
    const Rng rng = Rng(config_.seed).fork("clone");
    const auto fit = [&](Agent&& learner, const TrainOptions& training) {
      train(learner, training);
      return graph_of(learner.policy(), spec);
    };
    // The stage's checkpoint is the first clone's.
    const auto mean = [&] {
      return fit(Clone({.leaves_out_random = false}, problem_, rng), {.on_step = options.on_step});
    };
    graph::Graph& usual = result.usual.policy;
    if (spec.has_discrete_action()) {
      usual = fit(DiscreteClone({}, problem_, rng), options);
      result.mean = mean();
      return;
    }
    usual = fit(Clone({}, problem_, rng), options);
    GraphPolicy policy(std::make_shared<const graph::Graph>(usual), spec);
    const double random = Imitation::Errors(policy, problem_).random_share;
    if (random >= nn::StrayTargets::kMostShare) {
      usual = mean();
    } else if (random > kFewRandomActions) {
      result.mean = mean();
    }
  });
  return result;
}

Safeguards PolicyStages::safeguards(const Candidate& chosen) const {
  Safeguards result = safeguards_for(config_, models_);
  result.trim = config_.agent.traits.tunes_loops ? 0 : trim_for(chosen, result);
  writer_.record_choices("rollouts", {{"trim", result.trim}});
  if (!config_.task.holds_for_good) {
    // With the default penalty, whatever the policy learned under.
    const PenaltyOptions penalty;
    const Starts starts = models_.starts(logs_.split.validation, models_.horizon(), 1);
    const auto environment = [&](int lanes) {
      return models_.environment(models_.noisy(models_.training_members(), starts, penalty),
                                 penalty)(lanes);
    };
    const BlindTrial trial{environment, kBlindLanes, logs_.rewards.worst,
                           problem_.hardware.threads};
    result.safe_action = choose_safe_action(problem_.spec, result.safe_action, trial,
                                            Rng(config_.seed).fork("safe action"));
  }
  return result;
}

// The trim insists on the targets, and a reward that trades them against a cost may not.
double PolicyStages::trim_for(const Candidate& chosen, const Safeguards& safeguards) const {
  if (config_.rollouts.trim || *rollouts_.trim == 0) return *rollouts_.trim;
  if (chosen.trust == 0) return 0;
  const auto value_with = [&](double trim) {
    const Score means =
        validated(DeployedPolicy(std::make_shared<const Controller>(Controller::around(
            chosen.policy, problem_.spec, {.trim = trim, .clear = safeguards.clear}))));
    return (means.reward - means.penalty) / means.steps / problem_.reward_span;
  };
  const double may_cost =
      problem_.spec.setpoints.empty() ? kTrimMayCost : kTrimMayCostWithSetpoints;
  return value_with(*rollouts_.trim) < value_with(0) - may_cost ? 0 : *rollouts_.trim;
}

Polish::Plants PolicyStages::smooth_plants(int steps) const {
  const FittedModels::Members members = models_.training_members();
  return {static_cast<int>(members.size()), [this, members, steps](int index, int lanes) {
            return smooth_plant(models_, training_model({members[index]}, logs_.learnable, steps),
                                penalty_, lanes);
          }};
}

Polish::Options PolicyStages::polish_options() const {
  const bool suits = config_.agent.traits.refinable && has_slopes(models_) &&
                     (penalty_.kind == "graded" || penalty_.kind == "none");
  Polish::Options options = config_.polish.completed(problem_.window);
  if (!config_.polish.steps)
    options.steps = std::max(
        {*options.steps, steps_past_dead_time(models_), 2 * longest_forecast(problem_.spec)});
  if (!config_.polish.updates)
    options.updates = suits ? polish_updates(models_, *options.steps) : 0;
  writer_.record_choices(
      "polish",
      {{"updates", *options.updates}, {"rate", *options.rate}, {"steps", *options.steps}});
  return options;
}

void PolicyStages::climb(const graph::Graph& start, Candidates& candidates) const {
  Polish::Options options = polish_options();
  std::optional<double> to_beat;
  std::vector<graph::Graph> rungs;
  if (options.updates > 0 && config_.agent.traits.refinable && has_slopes(models_)) {
    rungs = ladder(start, options);
    for (std::size_t i = 0; i < Ladder::kTiedRungs.size(); ++i)
      candidates.all.push_back({Ladder::kTiedRungs[i].trust, rungs[i]});
    // A critic finds a manoeuvre that no slope leads to, and finds it early. Where there is none,
    // the ladder is ahead for a fraction of the work.
    if (config_.resolved["agent"].value("updates", Json()).is_null())
      to_beat = validated(rungs.back()).reward;
  }
  const Trained agent = writer_.train_agent(inputs_, problem_, selection(), to_beat);
  // Critics that choose among levels cannot be refined, so the last rung is, and the better stays.
  const bool chooses = problem_.spec.has_discrete_action();
  Trained top = agent;
  if (!rungs.empty() && (agent.given_up || chooses)) {
    top.policy = rungs.back();
    options.updates = std::max(2 * *options.updates / kRungsInAPolish, 1);
  }
  if (options.updates > 0 && (!chooses || !rungs.empty())) polish(top, options);
  const auto worth = [&](const Trained& trained) {
    const Score means = validated(trained.policy);
    return means.reward - means.penalty;
  };
  const bool critics_win = chooses && !rungs.empty() && worth(agent) > worth(top);
  candidates.all.push_back({1, critics_win ? agent.policy : top.policy});
}

std::vector<graph::Graph> PolicyStages::ladder(const graph::Graph& clone,
                                               Polish::Options options) const {
  struct Rungs {
    std::vector<graph::Graph> policies;
    void checkpoint(Checkpoint& keep) { keep("policies", policies); }
  } rungs;
  options.updates = std::max(*options.updates / kRungsInAPolish, 1);
  const Json inputs = {inputs_, key_of(clone.weights()), config_.resolved["polish"]};
  writer_.stages.run("ladder", inputs, rungs, [&](const TrainOptions& training) {
    Ladder learner(options, problem_, clone, smooth_plants(*options.steps),
                   Rng(config_.seed).fork("ladder"));
    train(learner, training);
    rungs.policies = learner.policies();
  });
  return rungs.policies;
}

Score PolicyStages::validated(const graph::Graph& policy) const {
  return validated(GraphPolicy(std::make_shared<const graph::Graph>(policy), problem_.spec));
}

Score PolicyStages::validated(Policy&& policy) const {
  return score(roll_out(*validation()(kValidationLanes), kValidationLanes, policy,
                        Rng(config_.seed).fork("validation")));
}

// The policy that it starts from is a candidate too, so it never makes the validation score worse.
void PolicyStages::polish(Trained& agent, const Polish::Options& options) const {
  const std::optional<nn::PolicyWeights> weights = nn::PolicyWeights::of(agent.policy);
  if (!weights)
    throw InputError("polish.updates: this agent's policy is no plain network. Leave the key out.");
  const Json inputs = {inputs_, key_of(agent.policy.weights()), config_.resolved["polish"]};
  writer_.stages.run("polish", inputs, agent, [&](TrainOptions training) {
    Polish learner(options, problem_, *weights, smooth_plants(*options.steps), std::nullopt,
                   Rng(config_.seed).fork("polish"));
    BestPolicy best = selection();
    Metrics before;
    best.consider(learner.policy(), before);
    training.points = 4;
    training.also_saved = &best;
    training.evaluate = [&](Metrics& metrics) {
      best.consider(learner.policy(), metrics, "polish");
    };
    agent.metrics = train(learner, training);
    agent.policy = best.policy();
  });
  writer_.record_curves(agent.metrics);
}

}  // namespace inlier
