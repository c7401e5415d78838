#include "policy_stages.hpp"

#include "inlier/agents/clone.hpp"
#include "inlier/world_model/delay.hpp"

namespace inlier {
namespace {

constexpr int kValidationLanes = 192;
constexpr int kMostDelays = 13;
constexpr double kActionOffset = 0.1;
constexpr int kWindowToSeeOffsets = 8;

}  // namespace

PolicyStages::PolicyStages(const Study& study, const World& world, const Json& world_key,
                           const Hardware& hardware, Job& job)
    : study_(study),
      world_(world),
      config_(world.config),
      job_(job),
      inputs_({world_key, config_.resolved["reward"], config_.resolved["penalty"],
               config_.resolved["rollouts"], config_.discount}),
      penalty_(config_.penalty),
      rollouts_(config_.rollouts) {
  const int window = world.window();
  penalty_.size = penalty_.size_for(study.rewards, config_.discount);
  penalty_.move_cost =
      penalty_.move_cost.value_or(move_cost_for(*study.data, study.learnable, study.rewards));
  rollouts_.action_offset =
      rollouts_.action_offset.value_or(window >= kWindowToSeeOffsets ? kActionOffset : 0);
  rollouts_.action_delay = std::min(rollouts_.action_delay.value_or(window / 4), window - 1);
  job.record_choices("penalty", {{"size", *penalty_.size}, {"move_cost", *penalty_.move_cost}});
  job.record_choices("rollouts", {{"action_offset", *rollouts_.action_offset},
                                  {"action_delay", *rollouts_.action_delay}});

  // With only a few delays, a policy would learn to tell them apart and tune itself to each.
  const World::Members prompt = world.training_members();
  const std::size_t count =
      std::max<std::size_t>(prompt.size(), std::min(*rollouts_.action_delay + 1, kMostDelays));
  members_.resize(count);
  for (std::size_t k = 0; k < count; ++k)
    members_[k] = delayed(prompt[k % prompt.size()], study.data->spec, delay_of(k));
  problem_ = {.spec = study.data->spec,
              .discount = config_.discount,
              .environment = environment(members_, study.learnable, rollouts_.steps, penalty_),
              // A policy that pays for moves must see its last action.
              .window = std::max(window, *penalty_.move_cost > 0 ? 2 : 1),
              .reward_mean = study.rewards.mean,
              .reward_span = study.rewards.span,
              .penalty_schedule = penalty_.parsed_schedule(),
              .hardware = hardware,
              .logs = study.data,
              .training = study.learnable,
              .reward = world.reward(),
              .model = world.noiseless(prompt, penalty_)};
}

// From none to the longest.
int PolicyStages::delay_of(std::size_t member) const {
  return static_cast<int>(*rollouts_.action_delay * member /
                          std::max<std::size_t>(members_.size() - 1, 1));
}

World::MakeEnvironment PolicyStages::environment(World::Members members, const Part& starts,
                                                 int steps, const PenaltyOptions& penalty) const {
  return world_.environment(std::move(members),
                            logged_starts(study_.data, starts, world_.window(), steps), penalty,
                            *rollouts_.action_offset);
}

BestPolicy PolicyStages::selection() const {
  PenaltyOptions judged = world_.scoring_penalty();
  judged.move_cost = penalty_.move_cost;
  return {environment(members_, study_.split.validation, world_.horizon(), judged),
          kValidationLanes, Rng(config_.seed).fork("validation")};
}

Trained PolicyStages::clone() const {
  Problem problem = problem_;
  problem.window = world_.window();  // So that no key of the reward or the penalty retrains it.
  Trained result;
  job_.stages.run("clone", {study_.inputs, problem.window}, result,
                  [&](const TrainOptions& options) {
                    Clone learner({}, problem, Rng(config_.seed).fork("clone"));
                    train(learner, options);
                    result = {learner.policy().script(), problem.window};
                  });
  return result;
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
  if (!suits && !config_.polish.updates) options.updates = 0;
  job_.record_choices(
      "polish",
      {{"updates", *options.updates}, {"rate", *options.rate}, {"steps", *options.steps}});
  if (options.updates == 0) return;
  const std::optional<nn::PolicyWeights> weights = nn::PolicyWeights::of(agent.script);
  if (!weights)
    throw InputError("polish.updates: this agent's policy is no network. Leave the key out.");

  const Json inputs = {inputs_, key_of(agent.script.data), config_.resolved["polish"]};
  job_.stages.run("polish", inputs, agent, [&](TrainOptions training) {
    const Spec& spec = problem_.spec;
    std::vector<Polish::Model> models;
    models.reserve(members_.size());
    for (std::size_t k = 0; k < members_.size(); ++k) {
      models.push_back(
          {environment({members_[k]}, study_.learnable, *options.steps, penalty_),
           DelayedPullBack(world_.ensemble.members[k % world_.training_members().size()], spec,
                           delay_of(k), Polish::kLanes)});
    }
    Polish learner(options, problem_, *weights,
                   penalised_reward(spec, problem_.reward, Polish::kLanes, world_.region, penalty_,
                                    study_.rewards),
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
