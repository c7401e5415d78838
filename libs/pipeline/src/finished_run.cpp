#include "inlier/pipeline/finished_run.hpp"

#include <fmt/ranges.h>

#include "inlier/core/files.hpp"
#include "inlier/envs/expression.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/pipeline/pipeline.hpp"
#include "trial.hpp"

namespace inlier {

namespace fs = std::filesystem;

std::unique_ptr<nn::ScriptPolicy> load_run_policy(const fs::path& folder) {
  OutputFolder::require_run(folder);
  const fs::path file = folder / "policy.pt";
  return nn::load_policy(read_file(file), file.string());
}

Config load_run_config(const fs::path& folder, const Registry& registry) {
  OutputFolder::require_run(folder);
  return load_config(folder / "config.json", {}, registry);
}

Logs read_new_logs(const Config& config, const NewLogs& logs,
                   const std::vector<VariableOptions>& further) {
  if (config.env)
    throw InputError("this run learned on-line, so it has no columns to read a log by.");
  DataOptions options = config.data;
  options.files = logs.files;
  options.join = logs.join;
  options.disturbances.insert(options.disturbances.end(), further.begin(), further.end());
  // Nothing is learned from them, and a few rows of one episode need not carry its labels.
  options.terminal = std::nullopt;
  for (VariableOptions& action : options.actions) action.min = action.max = std::nullopt;
  return read_logs(options, fs::current_path());
}

void hand_over(nn::ScriptPolicy& policy, const Config& config, const Dataset& recent) {
  const Spec spec = with_given_bounds(config, policy.spec());
  const Episode& last = recent.episodes.back();
  for (int j = 0; j < spec.action_size(); ++j) {
    const Variable& action = spec.actions[j];
    const double now = recent.window(last.end - 1, 1).last(spec.action_size())[j];
    if (action.max_change == 0 ||
        std::abs(now - std::clamp(now, action.low, action.high)) < action.max_change)
      continue;
    throw InputError(
        "the hand-over: {} stands at {:.6g}, more than its max_change beyond its bounds, {:.6g} to "
        "{:.6g}. Bring it nearer first, or give a wider min and max in data.actions and run again.",
        action.name, now, action.low, action.high);
  }
  Matrix state = Matrix::Zero(1, spec.state_size());  // Only the newest set-points count.
  for (auto row = std::max(last.begin, last.end - policy.window()); row < last.end; ++row) {
    state.leftCols(spec.measured_size()) = recent.rows.row(row).head(spec.measured_size());
    policy.observe(state, recent.rows.row(row).tail(spec.action_size()));
  }
}

void require_same_columns(const Spec& policy, const Spec& plant) {
  if (policy.setpoints.size() > plant.setpoints.size()) {
    throw InputError(
        "the policy follows the set-point {}, and this plant gives none. Drive it through "
        "'inlier act' or policy.pt, which take set-points.",
        policy.setpoints.back().name);
  }
  const std::vector<std::string> ours = policy.names();
  const std::vector<std::string> theirs = plant.names();
  bool same = policy.state_size() == plant.state_size() && ours.size() == theirs.size();
  // Other names are fine, but a shared name in another place is a mistake.
  for (std::size_t i = 0; same && i < ours.size(); ++i) {
    same = ours[i] == theirs[i] || std::ranges::count(theirs, ours[i]) == 0;
  }
  if (same) return;
  throw InputError("the policy was made for the columns {}, and this plant has {}.",
                   fmt::join(ours, ", "), fmt::join(theirs, ", "));
}

Registry::Environments::Recipe load_run_environment(const fs::path& folder,
                                                    const Registry& registry) {
  const auto config = std::make_shared<const Config>(load_run_config(folder, registry));
  if (config->env) return *config->env;
  Part test;
  const auto world = std::make_shared<const World>(World::load(*config, folder, test));
  const Starts starts = world->starts(test, world->horizon(), load_run_policy(folder)->window());
  // The environments borrow from the world and its config, so the recipe keeps both alive.
  return {[config, world, starts](int lanes) {
    const PenaltyOptions penalty = world->scoring_penalty();
    return world->environment(world->noisy(world->scoring_members(), starts, penalty),
                              penalty)(lanes);
  }};
}

Json evaluate(const fs::path& folder, const EvaluateOptions& options, const Registry& registry) {
  const std::unique_ptr<nn::ScriptPolicy> policy = load_run_policy(folder);
  const auto recipe = options.env.empty() ? load_run_environment(folder, registry)
                                          : parse_environment(options.env, registry);
  const std::unique_ptr<Environment> environment = recipe.make(options.episodes);
  const Spec& spec = environment->spec();
  require_same_columns(policy->spec(), spec);
  Expression counted(options.count.empty() ? "0" : options.count, spec.names(), "--count");

  const std::vector<Rollout> rollouts = roll_out(*environment, options.episodes, *policy,
                                                 Rng(options.seed).fork("evaluate"), Paths::kept);
  int matches = 0;
  std::optional<int> entries;
  for (const Rollout& rollout : rollouts) {
    bool holds = false;
    for (int step = 0; step <= rollout.steps; ++step)
      holds |= counted(row_span(rollout.path, step)) != 0;
    matches += holds ? 1 : 0;
    if (const auto covered =
            policy->in_data(rollout.path.bottomLeftCorner(rollout.steps, spec.state_size()))) {
      entries = entries.value_or(0) + (std::ranges::count(*covered, false) > 0 ? 1 : 0);
    }
  }
  Json result = {{"episodes", options.episodes},
                 {"steps", score(rollouts).steps},
                 {"return", json_of(score_row("", rollouts))["return"]}};
  if (entries) result["entry_rate"] = static_cast<double>(*entries) / options.episodes;
  if (!options.count.empty()) result["counted"] = static_cast<double>(matches) / options.episodes;
  return result;
}

}  // namespace inlier
