#include "inlier/pipeline/finished_run.hpp"

#include <fmt/ranges.h>

#include "format_1.hpp"
#include "inlier/core/files.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/pipeline/pipeline.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/verdict/evaluation.hpp"
#include "prepared_logs.hpp"

namespace inlier {

namespace fs = std::filesystem;

std::shared_ptr<const Controller> load_controller(const fs::path& folder) {
  OutputFolder::require_run(folder);
  const fs::path file = folder / "policy.safetensors";
  const Archive stored = Archive::load(file);
  const auto format = stored.texts.find("export_format");
  return std::make_shared<const Controller>(format != stored.texts.end() && format->second == "1"
                                                ? format_1::controller(stored, folder)
                                                : Controller::from_archive(stored, file.string()));
}

void require_deployable(const Controller& controller, const fs::path& folder,
                        std::string_view remedy) {
  if (controller.nameplate.verdict != to_string(Status::do_not_deploy)) return;
  throw InputError(
      "{}: its verdict is do-not-deploy, and report.html says why. To use it anyway, {}.",
      folder.string(), remedy);
}

std::pair<FittedModels, Part> load_models(const Config& config, const fs::path& folder) {
  const Archive archive = Archive::load(folder / kWorldFile);
  auto [logs, test] = FittedModels::saved_logs(archive);
  std::shared_ptr<WorldModel> dynamics =
      config.dynamics.make({.spec = logs.spec, .folder = config.folder, .run = folder});
  FittedModels models =
      models_for(config, std::make_shared<const Dataset>(std::move(logs)), std::move(dynamics));
  models.restore(archive);
  return {std::move(models), std::move(test)};
}

Config load_run_config(const fs::path& folder, const Registry& registry) {
  OutputFolder::require_run(folder);
  return load_config(folder / "config.json", {}, registry);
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
  const Config config = load_run_config(folder, registry);
  if (config.env) return *config.env;
  auto [fitted, test] = load_models(config, folder);
  const auto models = std::make_shared<const FittedModels>(std::move(fitted));
  const Starts starts = models->starts(test, models->horizon(), load_controller(folder)->window());
  // The environments borrow from the models, so the recipe keeps those alive.
  return {[models, starts](int lanes) {
    const PenaltyOptions penalty = models->scoring_penalty();
    return models->environment(models->noisy(models->scoring_members(), starts, penalty),
                               penalty)(lanes);
  }};
}

Json evaluate(const fs::path& folder, const EvaluateOptions& options, const Registry& registry) {
  const std::shared_ptr<const Controller> controller = load_controller(folder);
  DeployedPolicy policy(controller, options.env.empty() ? DeployedPolicy::Units::of_a_dataset
                                                        : DeployedPolicy::Units::of_a_plant);
  const auto recipe = options.env.empty() ? load_run_environment(folder, registry)
                                          : parse_environment(options.env, registry);
  const std::unique_ptr<Environment> environment = recipe.make(options.episodes);
  const Spec& spec = environment->spec();
  require_same_columns(controller->spec, spec);
  Expression counted(options.count.empty() ? "0" : options.count, spec.names(), "--count");

  const std::vector<Rollout> rollouts = roll_out(*environment, options.episodes, policy,
                                                 Rng(options.seed).fork("evaluate"), Paths::kept);
  int matches = 0;
  int entries = 0;
  for (const Rollout& rollout : rollouts) {
    bool holds = false;
    for (int step = 0; step <= rollout.steps; ++step)
      holds |= counted(row_span(rollout.path, step)) != 0;
    matches += holds ? 1 : 0;
    bool left = false;
    for (int step = 1; step <= rollout.steps && !left; ++step)
      left = !policy.in_data(row_span(rollout.path, step)).value_or(true);
    entries += left ? 1 : 0;
  }
  Json result = {{"episodes", options.episodes},
                 {"steps", score(rollouts).steps},
                 {"return", json_of(score_row("", rollouts))["return"]}};
  if (controller->graph.defines("in_data"))
    result["entry_rate"] = static_cast<double>(entries) / options.episodes;
  if (!options.count.empty()) result["counted"] = static_cast<double>(matches) / options.episodes;
  return result;
}

}  // namespace inlier
