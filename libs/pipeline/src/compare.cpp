#include "inlier/pipeline/compare.hpp"

#include "deployment.hpp"
#include "incumbent.hpp"
#include "inlier/pipeline/finished_run.hpp"
#include "inlier/train/train.hpp"
#include "inlier/verdict/forecast_quality.hpp"
#include "inlier/verdict/gain.hpp"
#include "prepared_logs.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

constexpr int kBatches = 8;

struct Arena {
  FittedModels models;
  Part known;  // The rows that the models are known to fit.
  Part test;
  ModelDoubt::Actions actions = ModelDoubt::Actions::excited;
};

Arena fitted_to(const std::vector<std::string>& files, Config config, const Session& session) {
  config.data.files.clear();
  config.data.join.clear();
  for (const std::string& file : files) config.data.files.push_back(fs::absolute(file).string());
  // What the run chose for its own logs need not suit these.
  config.region = {.on = config.region.on};
  const PreparedLogs logs(config, session.hardware);
  FittedModels models = logs.blank_models(config);
  const Rng rng(config.seed);
  const TrainOptions options{.on_step = [&](const Progress& progress) {
    if (session.on_progress) session.on_progress("dynamics", progress, "");
  }};
  models.dynamics->fit(*logs.data, logs.split, rng.fork("dynamics"),
                       [&](Learner& learner) { train(learner, options); });
  models.region->fit(*logs.data, logs.split, rng.fork("density"));
  models.outcomes.fit(*logs.data, logs.learnable, rng.fork("outcomes"));
  models.task.keep_within_limits(ForecastQuality(models, logs.split).short_term);
  return {std::move(models), logs.learnable, logs.split.test, actions_in(logs.verdict)};
}

Arena saved_in(const fs::path& folder, const Config& config) {
  auto [models, test] = load_models(config, folder);
  return {std::move(models), test, test};
}

}  // namespace

Json compare(const std::vector<fs::path>& folders, const std::vector<std::string>& logs,
             const Session& session, const Registry& registry) {
  std::vector<std::shared_ptr<const Controller>> controllers(folders.size());
  std::ranges::transform(folders, controllers.begin(), load_controller);
  const Config config = load_run_config(folders.back(), registry);
  if (config.env) {
    throw InputError(
        "{}: it learned on-line, and has no models to compare in. Use 'inlier evaluate'.",
        folders.back().string());
  }
  const auto require_fit = [&](const Spec& spec, double interval) {
    for (std::size_t i = 0; i < folders.size(); ++i) {
      const std::string why = mismatch(*controllers[i], spec, log_units(config, spec, interval));
      if (!why.empty())
        throw InputError("{} cannot be compared, since {}.", folders[i].string(), why);
    }
  };
  require_fit(controllers.back()->spec, controllers.back()->nameplate.interval);
  const Arena arena =
      logs.empty() ? saved_in(folders.back(), config) : fitted_to(logs, config, session);
  const FittedModels& models = arena.models;
  require_fit(models.task.spec, models.logs->interval);

  const ModelDoubt doubt(models, arena.known, arena.actions);
  int reach = doubt.window();
  for (const auto& controller : controllers) reach = std::max(reach, controller->window());
  const auto contender = [&](std::size_t i) {
    return Contender{[&, i] { return std::make_unique<DeployedPolicy>(controllers[i]); }};
  };
  const GainTrial trial(models, doubt, GainTrial::hand_overs(models, arena.test, reach), kBatches,
                        contender(0), session.hardware.threads);
  Json result = {{"models", logs.empty() ? Json(folders.back().string()) : Json(logs)}};
  double most = -HUGE_VAL;
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const Gain gain = trial.gain_of(contender(i));
    result["runs"].push_back({{"folder", folders[i].string()},
                              {"verdict", controllers[i]->nameplate.verdict},
                              {"reward_per_step", gain.baseline + gain.mean},
                              {"gain_per_step", gain},
                              {"steps_outside", gain.outside}});
    if (gain.mean > most) result["best"] = folders[i].string();
    most = std::max(most, gain.mean);
  }
  return result;
}

}  // namespace inlier
