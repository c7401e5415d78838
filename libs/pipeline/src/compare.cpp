#include "inlier/pipeline/compare.hpp"

#include "deployment.hpp"
#include "incumbent.hpp"
#include "inlier/core/files.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/pipeline/finished_run.hpp"
#include "inlier/train/train.hpp"
#include "inlier/verdict/fleeting_action.hpp"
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
  bool ruled_out = false;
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
  const ForecastQuality quality(models, logs.split);
  models.task.keep_within_limits(quality.short_term);
  Verdict checks = logs.verdict;
  quality.judge(checks);
  const bool ruled_out =
      rules_out_models(checks) || fleeting_action(quality.model.responses, models, logs.learnable);
  return {std::move(models), logs.learnable, logs.split.test, actions_in(checks), ruled_out};
}

Arena saved_in(const fs::path& folder, const Config& config) {
  auto [models, test] = load_models(config, folder);
  const fs::path file = folder / "summary.json";
  const bool ruled_out =
      parse_json(read_file(file), file.string())
          .value(Json::json_pointer("/score/gain_per_step/models_ruled_out"), false);
  const ModelDoubt::Actions actions =
      actions_in(check_logs(*models.logs, models.task.spec.actions));
  return {std::move(models), test, test, actions, ruled_out};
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
  const bool ruled_out = arena.ruled_out || fleeting_action(doubt, models, arena.known);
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
    Gain gain = trial.gain_of(contender(i));
    if (controllers[i]->nameplate.fingerprint != controllers.front()->nameplate.fingerprint) {
      // The first stands in for the logged controller.
      gain.doubt_no_less_than(trial.over_logs(gain));
      if (ruled_out) gain.worst_reward = models.rewards.worst;
    }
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
