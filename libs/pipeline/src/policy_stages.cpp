#include "policy_stages.hpp"

#include "deployment.hpp"
#include "inlier/agents/ladder.hpp"
#include "inlier/controller/graph_policy.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/task/move_cost.hpp"
#include "inlier/train/rollouts.hpp"
#include "inlier/train/safe_action.hpp"
#include "smooth_plant.hpp"
#include "training_plan.hpp"

namespace inlier {
namespace {

constexpr int kValidationLanes = 192;
constexpr int kRungsInAPolish = 5;
constexpr int kBlindLanes = 24;
// In spans a step. Whoever gives set-points wants them met, at some cost.
constexpr double kTrimMayCost = 0.005;
constexpr double kTrimMayCostWithSetpoints = 0.02;

}  // namespace

PolicyStages::PolicyStages(const Config& config, const PreparedLogs& logs,
                           const FittedModels& models, const Json& models_key,
                           const Hardware& hardware, RunWriter& writer)
    : logs_(logs), models_(models), config_(config), writer_(writer), penalty_(config_.penalty) {
  penalty_.size =
      penalty_.size_for(logs.rewards, models_.settings.discount, models.region->is_mapped());
  penalty_.move_cost =
      penalty_.move_cost.value_or(logs.rewards.span * move_spans_for(*logs.data, logs.learnable));
  writer.record_choices("penalty", {{"size", *penalty_.size}, {"move_cost", *penalty_.move_cost}});
  rollouts_ = planned_rollouts(config, logs, models, *penalty_.move_cost);
  writer.record_choices("rollouts", {{"steps", *rollouts_.steps},
                                     {"action_offset", *rollouts_.action_offset},
                                     {"action_delay", *rollouts_.action_delay},
                                     {"history", *rollouts_.history}});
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

// Learning from held reports gave far less even policies. They are only chosen and judged so.
LearnedPlant PolicyStages::training_model(FittedModels::Members members, const Part& starts,
                                          int steps, Reports reports) const {
  LearnedPlant model = models_.noisy(
      std::move(members), models_.starts(starts, steps, *rollouts_.history), penalty_, reports);
  model.faults = {*rollouts_.action_offset, *rollouts_.action_delay};
  if (!model.spec.setpoints.empty()) model.setpoint_change = 1.0 / models_.horizon();
  return model;
}

FittedModels::MakeEnvironment PolicyStages::validation() const {
  return models_.environment(training_model(models_.training_members(), logs_.split.validation,
                                            models_.horizon(), Reports::held),
                             models_.scoring_penalty());
}

BestPolicy PolicyStages::selection() const {
  return {validation(), kValidationLanes, Rng(config_.seed).fork("validation")};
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

void PolicyStages::climb(const graph::Graph& start, Candidates& candidates) const {
  Polish::Options options = planned_polish(config_, models_, problem_.window);
  writer_.record_choices(
      "polish",
      {{"updates", *options.updates}, {"rate", *options.rate}, {"steps", *options.steps}});
  std::optional<double> to_beat;
  std::vector<graph::Graph> rungs;
  if (options.updates > 0 && config_.agent.traits.refinable && has_slopes(models_)) {
    rungs = ladder(start, options);
    for (std::size_t i = 0; i < Ladder::kTiedRungs.size(); ++i)
      candidates.all.push_back({Ladder::kTiedRungs[i].trust, rungs[i]});
    // A critic finds a manoeuvre that no slope leads to, and finds it early. Where there is none,
    // the ladder is ahead for a fraction of the work.
    if (config_.resolved["agent"].value("updates", Json()).is_null()) {
      // What is earned beyond a wall sets no mark.
      const Score means = validated(rungs.back());
      to_beat = means.reward - (models_.region->is_mapped() ? means.penalty : 0);
    }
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
