#include "policy_stages.hpp"

#include "inlier/agents/clone.hpp"
#include "inlier/envs/move_cost.hpp"
#include "inlier/train/rollouts.hpp"
#include "inlier/world_model/folds.hpp"

namespace inlier {
namespace {

constexpr int kValidationLanes = 192;
constexpr double kActionOffset = 0.15;
constexpr int kHistoryToCancelOffsets = 16;
constexpr double kTrim = 0.5;
// In spans a step. Whoever gives set-points wants them met, at some cost.
constexpr double kTrimMayCost = 0.005;
constexpr double kTrimMayCostWithSetpoints = 0.02;

// A wider plant needs more, and so do set-points, as far as the model's size makes them cheap.
int polish_updates(const World& world, int steps) {
  constexpr double kMostWeightsVisited = 3e10;  // By one lane; about a minute.
  constexpr int kWeightsForAColumn = 200;  // What the policy and the linear path cost, as weights.
  const Spec& spec = world.task.spec;
  const LstmModel& model = *world.ensemble.members.front();
  const double visited = 1.0 * steps * world.window() *
                         (model.is_linear() ? kWeightsForAColumn * spec.width() : model.lstm.size);
  const double wanted = std::max(200 * (spec.width() - 1), spec.setpoints.empty() ? 0 : 1500);
  return static_cast<int>(
      std::clamp(std::min(wanted, kMostWeightsVisited / visited), 400.0, 2500.0));
}

}  // namespace

PolicyStages::PolicyStages(const Study& study, const World& world, const Json& world_key,
                           const Hardware& hardware, Job& job)
    : study_(study),
      world_(world),
      config_(world.config),
      job_(job),
      penalty_(config_.penalty),
      rollouts_(config_.rollouts) {
  penalty_.size = penalty_.size_for(study.rewards, config_.discount);
  penalty_.move_cost = penalty_.move_cost.value_or(study.rewards.span *
                                                   move_spans_for(*study.data, study.learnable));
  job.record_choices("penalty", {{"size", *penalty_.size}, {"move_cost", *penalty_.move_cost}});
  choose_rollouts();
  inputs_ = {world_key,
             config_.resolved["reward"],
             config_.resolved["penalty"],
             world.task.spec.without_units(),
             config_.resolved["limits"],
             config_.discount,
             *rollouts_.steps,
             *rollouts_.history,
             *rollouts_.action_offset,
             *rollouts_.action_delay};
  problem_ = {
      .spec = world.task.spec,
      .discount = config_.discount,
      .environment = world.environment(
          training_model(world.training_members(), study.learnable, *rollouts_.steps), penalty_),
      .window = *rollouts_.history,
      .reward_mean = study.rewards.mean,
      .reward_span = study.rewards.span,
      .penalty_schedule = penalty_.parsed_schedule(),
      .hardware = hardware,
      .logs = world.task.logs,
      .training = study.learnable,
      .reward = world.reward(),
      .model = world.noiseless(world.training_members(), penalty_)};
}

void PolicyStages::choose_rollouts() {
  const int window = world_.window();
  const bool regulates = !world_.task.spec.targets.empty();
  const int enough =
      std::min(kHistoryToCancelOffsets, candidate_windows(*study_.data, study_.learnable).back());
  // To pay for a move, to bound one or to hold still, a policy must see its last action.
  const bool sees_last = *penalty_.move_cost > 0 || !config_.control.max_change.empty() ||
                         config_.control.has_fallback;
  const int history = std::max(rollouts_.history.value_or(std::max(window, regulates ? enough : 1)),
                               sees_last ? 2 : 1);
  const bool cancels = regulates && 2 * history >= kHistoryToCancelOffsets;
  rollouts_ = {.steps = rollouts_.steps.value_or(std::clamp(3 * history, 50, 400)),
               .action_offset = rollouts_.action_offset.value_or(cancels ? kActionOffset : 0),
               .action_delay = rollouts_.action_delay.value_or(window / 16),
               .history = history,
               .trim = rollouts_.trim.value_or(cancels ? kTrim : 0)};
  job_.record_choices("rollouts", {{"steps", *rollouts_.steps},
                                   {"action_offset", *rollouts_.action_offset},
                                   {"action_delay", *rollouts_.action_delay},
                                   {"history", history}});
}

WorldModel PolicyStages::training_model(World::Members members, const Part& starts,
                                        int steps) const {
  WorldModel model =
      world_.noisy(std::move(members), world_.starts(starts, steps, *rollouts_.history), penalty_);
  model.mismatch = {*rollouts_.action_offset, *rollouts_.action_delay};
  if (!model.spec.setpoints.empty()) model.setpoint_change = 1.0 / world_.horizon();
  return model;
}

World::MakeEnvironment PolicyStages::validation() const {
  return world_.environment(
      training_model(world_.training_members(), study_.split.validation, world_.horizon()),
      world_.scoring_penalty());
}

BestPolicy PolicyStages::selection() const {
  return {validation(), kValidationLanes, Rng(config_.seed).fork("validation")};
}

Trained PolicyStages::clone() const {
  // Nothing of the task enters it, so that no key of the reward or the penalty retrains it.
  const Problem problem{.spec = study_.data->spec,
                        .window = world_.window(),
                        .logs = study_.data,
                        .training = study_.learnable};
  Trained result;
  job_.stages.run("clone", {study_.inputs, problem.window}, result,
                  [&](const TrainOptions& options) {
                    Clone learner({}, problem, Rng(config_.seed).fork("clone"));
                    train(learner, options);
                    result = {learner.policy().script(), problem.window};
                  });
  return result;
}

// The trim insists on the targets, and a reward that trades them against a cost may not.
nn::Safeguards PolicyStages::safeguards(const Trained& agent) const {
  nn::Safeguards result = world_.task.safeguards;
  const auto value_with = [&](double trim) {
    const auto policy = nn::load_policy(
        compile_policy(problem_.spec, agent, {.trim = trim, .clear = result.clear}), "the policy");
    const Score means = score(roll_out(*validation()(kValidationLanes), kValidationLanes, *policy,
                                       Rng(config_.seed).fork("validation")));
    return (means.reward - means.penalty) / means.steps / problem_.reward_span;
  };
  result.trim = *rollouts_.trim;
  const double may_cost =
      problem_.spec.setpoints.empty() ? kTrimMayCost : kTrimMayCostWithSetpoints;
  if (!config_.rollouts.trim && result.trim > 0 &&
      value_with(result.trim) < value_with(0) - may_cost) {
    result.trim = 0;
  }
  job_.record_choices("rollouts", {{"trim", result.trim}});
  return result;
}

Polish::Model PolicyStages::differentiable(const std::shared_ptr<const LstmModel>& member,
                                           int steps) const {
  const WorldModel model = training_model({member}, study_.learnable, steps);
  const auto mismatch =
      std::make_shared<Mismatch>(model.spec, Polish::kLanes, member->window(), model.mismatch);
  return {[model, mismatch, penalty = world_.penalty(penalty_)](int lanes) {
            return penalty.around(make_model_environment(model, lanes, mismatch), lanes);
          },
          [mismatch, slopes = LstmPullBack(member, Polish::kLanes)](
              const History& history, const Matrix& d_next, Matrix& d_rows) mutable {
            const History& received = mismatch->received(history);
            Matrix d_received =
                Matrix::Zero(d_rows.rows(), received.window() * std::ssize(received.row(0)));
            slopes(received, d_next, d_received);
            mismatch->pull_back(d_received, d_rows);
          }};
}

Trained PolicyStages::agent() const {
  Trained result = job_.train_agent(inputs_, problem_, selection());
  polish(result);
  return result;
}

// The agent's own policy is a candidate too, so polishing never makes the validation score worse.
void PolicyStages::polish(Trained& agent) const {
  const bool suits = config_.resolved["agent"]["kind"] == "sac" && !world_.given &&
                     !world_.outcomes.termination &&
                     (penalty_.kind == "graded" || penalty_.kind == "none");
  Polish::Options options = config_.polish.completed(problem_.window);
  if (!config_.polish.updates) options.updates = suits ? polish_updates(world_, *options.steps) : 0;
  job_.record_choices(
      "polish",
      {{"updates", *options.updates}, {"rate", *options.rate}, {"steps", *options.steps}});
  if (options.updates == 0) return;
  const std::optional<nn::PolicyWeights> weights = nn::PolicyWeights::of(agent.script);
  if (!weights)
    throw InputError("polish.updates: this agent's policy is no network. Leave the key out.");

  const Json inputs = {inputs_, key_of(agent.script.data), config_.resolved["polish"]};
  job_.stages.run("polish", inputs, agent, [&](TrainOptions training) {
    std::vector<Polish::Model> models;
    for (const auto& member : world_.training_members())
      models.push_back(
          differentiable(std::dynamic_pointer_cast<const LstmModel>(member), *options.steps));
    Polish learner(options, problem_, *weights,
                   {with_move_cost(problem_.reward, problem_.spec, *penalty_.move_cost),
                    world_.penalty(penalty_)},
                   std::move(models), Rng(config_.seed).fork("polish"));
    BestPolicy best = selection();
    Metrics before;
    best.consider(learner.policy(), before);
    training.points = 4;
    training.also_saved = &best;
    training.evaluate = [&](Metrics& metrics) {
      best.consider(learner.policy(), metrics, "polish");
    };
    agent.metrics = train(learner, training);
    agent.script = best.script();
  });
  job_.record_curves(agent.metrics);
}

}  // namespace inlier
