#include "world.hpp"

#include "inlier/envs/expression.hpp"
#include "inlier/envs/move_cost.hpp"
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

// Logs may run far beyond the limits. A few such starts teach the way back, but the penalties of
// many would drown the reward.
Starts mostly_within(const std::vector<Limit>& limits, Starts starts) {
  if (limits.empty()) return starts;
  return [limits, starts = std::move(starts)](Rng& rng) {
    constexpr double kAnywhere = 0.05;
    constexpr int kTries = 100;
    Start start = starts(rng);
    const auto is_beyond = [&](const Limit& limit) {
      return limit.excess(start.rows(start.rows.rows() - 1, limit.observation)) > 0;
    };
    int tries = rng.uniform() < kAnywhere ? 0 : kTries;
    while (tries-- > 0 && std::ranges::any_of(limits, is_beyond)) start = starts(rng);
    return start;
  };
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
  const int held_out = held_out_count(all.size());
  Members result(all.begin(), all.end() - held_out);
  if (const auto& smoothed = ensemble.smoothed; !smoothed.empty())
    result.insert(result.end(), smoothed.begin(), smoothed.end() - held_out);
  return result;
}

World::Members World::held_out_members() const {
  const Members all = members();
  Members result(all.end() - held_out_count(all.size()), all.end());
  if (!result.empty() && !ensemble.smoothed.empty()) result.back() = ensemble.smoothed.back();
  return result;
}

World::Members World::scoring_members() const {
  return members().size() > 1 ? held_out_members() : members();
}

Reward World::reward() const {
  return outcomes.reward ? Reward(*outcomes.reward) : reward_from(config.reward, task.spec);
}

int World::horizon() const {
  return static_cast<int>(std::clamp(std::round(2 / (1 - config.discount)), 200.0, 2000.0));
}

WorldModel World::noisy(Members models, Starts starts, const PenaltyOptions& penalty) const {
  return {.spec = task.spec,
          .members = std::move(models),
          .reward = with_move_cost(reward(), task.spec, penalty.move_cost.value_or(0)),
          .starts = std::move(starts),
          .noise = ensemble.residuals,
          .termination = outcomes.termination ? Reward(*outcomes.termination) : nullptr,
          .logs = task.logs};
}

Starts World::starts(const Part& part, int steps, int reach) const {
  return with_drawn_setpoints(
      mostly_within(task.limits, logged_starts(task.logs, part, window(), steps, reach)),
      task.spec);
}

Penalty World::penalty(const PenaltyOptions& options) const {
  return {region, options, rewards, config.discount, task.limits};
}

World::MakeEnvironment World::environment(WorldModel model, const PenaltyOptions& options) const {
  return [penalty = penalty(options), model = std::move(model)](int lanes) {
    return penalty.around(make_model_environment(model, lanes), lanes);
  };
}

World::MakeEnvironment World::noiseless(Members models, const PenaltyOptions& penalty) const {
  WorldModel model = noisy({mean_of(std::move(models), logs->spec)}, nullptr, penalty);
  model.noise = {};
  model.logs = nullptr;
  return environment(std::move(model), penalty);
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
  keep("task", task);
  keep("rewards", rewards);
  keep("usual_errors", usual_errors);
}

Archive World::save(const Part& test, int history) {
  constexpr std::int64_t kMostRows = 20'000;
  auto kept = excerpt(*logs, test, std::max(window(), history), kMostRows);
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
  world.task.use_logs(data, Rng(config.seed));
  return world;
}

}  // namespace inlier
