#include "inlier/world_model/fitted_models.hpp"

#include "inlier/task/expression.hpp"
#include "inlier/task/move_cost.hpp"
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
      return limit.excess(row_span(start.rows, start.rows.rows() - 1)) > 0;
    };
    int tries = rng.uniform() < kAnywhere ? 0 : kTries;
    while (tries-- > 0 && std::ranges::any_of(limits, is_beyond)) start = starts(rng);
    return start;
  };
}

}  // namespace

LearnedOutcomes::LearnedOutcomes(const Dataset& logs, bool reward_is_logged) {
  if (reward_is_logged) reward.emplace(logs.spec, StepModel::Target::reward);
  if (std::ranges::any_of(logs.episodes, &Episode::terminated))
    termination.emplace(logs.spec, StepModel::Target::termination);
}

void LearnedOutcomes::fit(const Dataset& logs, const Part& part, Rng rng) {
  if (reward) reward->fit(logs, part, rng);
  if (termination) termination->fit(logs, part, rng);
}

void LearnedOutcomes::checkpoint(Checkpoint& keep) {
  if (reward) keep("reward", *reward);
  if (termination) keep("termination", *termination);
}

FittedModels::FittedModels(Settings given, std::shared_ptr<const Dataset> data,
                           std::shared_ptr<WorldModel> model, std::shared_ptr<Region> states)
    : settings(std::move(given)),
      dynamics(std::move(model)),
      region(std::move(states)),
      outcomes(*data, settings.reward.empty()),
      logs(std::move(data)) {
  for (const auto& stale : logs->stale.colwise()) {
    const double fresh = 1 - stale.cast<double>().mean();
    report_steps.push_back(fresh > 0 ? static_cast<int>(std::lround(1 / fresh)) : 1);
  }
}

FittedModels::Members FittedModels::training_members() const {
  const Members all = members();
  const int held_out = held_out_count(all.size());
  Members result(all.begin(), all.end() - held_out);
  if (const Members variants = dynamics->variants(); !variants.empty())
    result.insert(result.end(), variants.begin(), variants.end() - held_out);
  return result;
}

FittedModels::Members FittedModels::held_out_members() const {
  const Members all = members();
  Members result(all.end() - held_out_count(all.size()), all.end());
  if (const Members variants = dynamics->variants(); !result.empty() && !variants.empty())
    result.back() = variants.back();
  return result;
}

FittedModels::Members FittedModels::scoring_members() const {
  return members().size() > 1 ? held_out_members() : members();
}

int FittedModels::window() const {
  const Members variants = dynamics->variants();
  return std::max(longest_window(members()), variants.empty() ? 1 : longest_window(variants));
}

bool FittedModels::starts_from_rest() const {
  return std::ranges::all_of(members(), &Dynamics::starts_from_rest) &&
         std::ranges::all_of(dynamics->variants(), &Dynamics::starts_from_rest);
}

Reward FittedModels::reward() const {
  return outcomes.reward ? Reward(*outcomes.reward) : reward_from(settings.reward, task.spec);
}

int FittedModels::horizon() const {
  return static_cast<int>(std::clamp(std::round(2 / (1 - settings.discount)), 200.0, 2000.0));
}

LearnedPlant FittedModels::noisy(Members models, Starts starts, const PenaltyOptions& penalty,
                                 Reports reports) const {
  return {.spec = task.spec,
          .members = std::move(models),
          .reward = with_move_cost(reward(), task.spec, penalty.move_cost.value_or(0)),
          .starts = std::move(starts),
          .noise = dynamics->noise(),
          .termination = outcomes.termination ? Reward(*outcomes.termination) : nullptr,
          .logs = task.logs,
          .report_steps = reports == Reports::held ? report_steps : std::vector<int>()};
}

Starts FittedModels::starts(const Part& part, int steps, int reach) const {
  return with_drawn_setpoints(
      mostly_within(task.limits,
                    logged_starts(task.logs, part, window(), steps, reach, starts_from_rest())),
      task.spec);
}

Penalty FittedModels::penalty(const PenaltyOptions& options) const {
  std::vector<Limit> limits = task.limits;
  if (options.kind != "none") limits.insert(limits.end(), reward_edges.begin(), reward_edges.end());
  return {region, options, rewards, settings.discount, std::move(limits)};
}

FittedModels::MakeEnvironment FittedModels::environment(LearnedPlant model,
                                                        const PenaltyOptions& options) const {
  return [penalty = penalty(options), model = std::move(model)](int lanes) {
    return penalty.around(make_model_environment(model, lanes), lanes);
  };
}

FittedModels::MakeEnvironment FittedModels::noiseless(Members models,
                                                      const PenaltyOptions& penalty) const {
  LearnedPlant model =
      noisy({mean_of(std::move(models), logs->spec)}, nullptr, penalty, Reports::fresh);
  model.noise = {};
  model.logs = nullptr;
  return environment(std::move(model), penalty);
}

PenaltyOptions FittedModels::scoring_penalty() const {
  PenaltyOptions penalty =
      settings.penalty.kind == "terminate" ? PenaltyOptions() : settings.penalty;
  penalty.move_cost = 0;
  return penalty;
}

void FittedModels::keep_learned(Checkpoint& keep) {
  dynamics->checkpoint(keep);
  keep("region", *region);
  keep("outcomes", outcomes);
  keep("task", task);
  keep("rewards", rewards);
  keep("usual_errors", usual_errors);
  if (keep.restoring() ? keep.has("report_steps") : !report_steps.empty())
    keep("report_steps", report_steps);
}

Archive FittedModels::save(const Part& test, int history) {
  constexpr std::int64_t kMostRows = 20'000;
  auto kept = excerpt(*logs, test, std::max(window(), history), kMostRows);
  // So that a FittedModels built on the excerpt expects the model of terminations.
  kept.first.episodes.back().terminated = outcomes.termination.has_value();
  Listed all{[&](Checkpoint& keep) {
    keep("logs", kept.first);
    keep("test", kept.second);
    keep_learned(keep);
  }};
  return Checkpoint::save(all);
}

std::pair<Dataset, Part> FittedModels::saved_logs(const Archive& archive) {
  std::pair<Dataset, Part> kept;
  Listed both{[&](Checkpoint& keep) {
    keep("logs", kept.first);
    keep("test", kept.second);
  }};
  Checkpoint::restore(both, archive);
  return kept;
}

void FittedModels::restore(const Archive& archive) {
  Listed learned{[&](Checkpoint& keep) { keep_learned(keep); }};
  Checkpoint::restore(learned, archive);
  task.use_logs(logs, Rng(settings.seed));
}

}  // namespace inlier
