#include "world.hpp"

#include "inlier/envs/expression.hpp"
#include "inlier/nn/torchscript.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

// Lets a function stand where Checkpoint wants an object.
template <class Function>
struct Listed {
  Function checkpoint;
};

int held_out_count(std::size_t members) {
  return members < 2 ? 0 : std::max(1, static_cast<int>(members) * 2 / 5);
}

}  // namespace

Outcomes::Outcomes(const Config& config, const Spec& spec) {
  if (config.reward_column) reward.emplace(spec, StepModel::Target::reward);
}

void Outcomes::checkpoint(Checkpoint& keep) {
  if (reward) keep("reward", *reward);
  if (termination) keep("termination", *termination);
}

World::World(const Config& job, std::shared_ptr<const Dataset> data)
    : region(std::make_shared<Region>(job.region, data->spec, job.density.make())),
      outcomes(job, data->spec),
      logs(std::move(data)),
      config(job) {
  if (std::ranges::any_of(logs->episodes, &Episode::terminated)) {
    outcomes.termination.emplace(logs->spec, StepModel::Target::termination);
  }
}

World::Members World::members() const {
  return given ? Members{given} : Members(ensemble.members.begin(), ensemble.members.end());
}

World::Members World::training_members() const {
  const Members all = members();
  return {all.begin(), all.end() - held_out_count(all.size())};
}

World::Members World::held_out_members() const {
  const Members all = members();
  return {all.end() - held_out_count(all.size()), all.end()};
}

World::Members World::scoring_members() const {
  return members().size() > 1 ? held_out_members() : members();
}

Reward World::reward() const {
  return outcomes.reward ? Reward(*outcomes.reward) : reward_from(config.reward, logs->spec);
}

int World::horizon() const {
  return static_cast<int>(std::clamp(std::round(2 / (1 - config.discount)), 200.0, 2000.0));
}

World::MakeEnvironment World::environment(Members models, Starts starts,
                                          const PenaltyOptions& penalty,
                                          double action_offset) const {
  return [this, penalty,
          model = WorldModel{
              .spec = logs->spec,
              .members = std::move(models),
              .reward = reward(),
              .starts = std::move(starts),
              .noise = ensemble.residuals,
              .termination = outcomes.termination ? Reward(*outcomes.termination) : nullptr,
              .logs = logs,
              .action_offset = action_offset}](int lanes) {
    return penalised(make_model_environment(model, lanes), lanes, region, penalty, rewards,
                     config.discount);
  };
}

World::MakeEnvironment World::noiseless(Members models, const PenaltyOptions& penalty) const {
  return [this, penalty,
          model = WorldModel{.spec = logs->spec,
                             .members = {mean_of(std::move(models), logs->spec)},
                             .reward = reward(),
                             .termination = outcomes.termination ? Reward(*outcomes.termination)
                                                                 : nullptr}](int lanes) {
    return penalised(make_model_environment(model, lanes), lanes, region, penalty, rewards,
                     config.discount);
  };
}

PenaltyOptions World::scoring_penalty() const {
  PenaltyOptions penalty = config.penalty.kind == "terminate" ? PenaltyOptions() : config.penalty;
  penalty.move_cost = 0;
  return penalty;
}

void World::keep_learned(Checkpoint& keep) {
  if (given) {
    keep("residuals", ensemble.residuals);
  } else {
    keep("ensemble", ensemble);
  }
  keep("region", *region);
  keep("outcomes", outcomes);
  keep("rewards", rewards);
}

Archive World::save(const Part& test) {
  constexpr std::int64_t kMostRows = 20'000;
  auto kept = excerpt(*logs, test, window(), kMostRows);
  // So that a World built on the excerpt expects the model of terminations.
  kept.first.episodes.back().terminated = outcomes.termination.has_value();
  Listed all{[&](Checkpoint& keep) {
    keep("logs", kept.first);
    keep("test", kept.second);
    keep_learned(keep);
  }};
  return Checkpoint::save(all);
}

World World::load(const Config& config, const std::filesystem::path& folder, Part& test) {
  const Archive archive = Archive::load(folder / kWorldFile);
  auto data = std::make_shared<Dataset>();
  Listed logs{[&](Checkpoint& keep) {
    keep("logs", *data);
    keep("test", test);
  }};
  Checkpoint::restore(logs, archive);
  World world(config, data);
  if (config.dynamics.kind == "torchscript") {
    world.given =
        nn::load_dynamics(folder / "dynamics.pt", data->spec, config.dynamics.window, "cpu");
  }
  Listed learned{[&](Checkpoint& keep) { world.keep_learned(keep); }};
  Checkpoint::restore(learned, archive);
  return world;
}

}  // namespace inlier
