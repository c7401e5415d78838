#include "model_stages.hpp"

#include "inlier/core/background.hpp"
#include "inlier/report/text.hpp"
#include "inlier/task/forecasts.hpp"
#include "inlier/verdict/fleeting_action.hpp"
#include "inlier/verdict/goal_check.hpp"
#include "inlier/verdict/model_checks.hpp"
#include "inlier/world_model/auto_family.hpp"
#include "inlier/world_model/reward_edges.hpp"

namespace inlier {
namespace {

struct FittedDynamics {
  WorldModel& model;
  Metrics metrics;
  std::string choices;

  void checkpoint(Checkpoint& keep) {
    model.checkpoint(keep);
    keep("metrics", metrics);
    keep("choices", choices);
  }
};

}  // namespace

void judge_coverage(const PreparedLogs& logs, const FittedModels& models, Verdict& verdict,
                    Json& summary) {
  check_goal(models, logs.learnable, verdict);
  if (logs.task.spec.setpoints.empty()) return;
  summary["setpoints_covered"] =
      check_setpoints(logs.task, *models.region, logs.learnable, verdict);
}

std::string ModelStages::fit_dynamics() {
  WorldModel& model = *models_.dynamics;
  FittedDynamics fitted{model};
  const auto fit = [&](const TrainOptions& options) {
    model.fit(*logs_.data, logs_.split, rng("dynamics"),
              [&](Learner& learner) { fitted.metrics = train(learner, options); });
    fitted.choices = model.choices().dump();
  };
  const bool built_in = config_.dynamics.built_in;
  std::string key;
  if (const std::optional<std::uint64_t> given = model.given()) {
    fit({});
    key = key_of(with_code({*given, models_.window()}, built_in));
  } else {
    const Json inputs = with_code({logs_.inputs, config_.resolved["dynamics"]}, built_in);
    key = writer_.stages.run("dynamics", inputs, fitted, fit);
    // Its code goes on running in the later stages, and may have changed although its fit has not.
    if (!built_in) key = key_of(with_code(key, built_in));
  }
  writer_.record_choices("dynamics", Json::parse(fitted.choices));
  writer_.record_curves(fitted.metrics);
  writer_.files.merge(model.files());
  return key;
}

void ModelStages::allow_for_dead_time(int steps) {
  constexpr double kDeadTimesAhead = 3;
  constexpr double kForecastsAhead = 5;
  models_.dead_time = steps;
  // The far end of a forecast must count nearly in full, or storing for it would not pay.
  const double horizon =
      std::max(kDeadTimesAhead * steps, kForecastsAhead * longest_forecast(models_.task.spec));
  if (config_.discount_is_given || horizon == 0) return;
  models_.settings.discount = std::max(config_.discount, 1 - 1 / horizon);
  writer_.record_choices("", {{"discount", models_.settings.discount}});
}

void ModelStages::show_model(ModelReport model) {
  Json& summary = writer_.summary["world_model"] = json_of(model, logs_.data->spec);
  summary["window"] = longest_window(models_.members());
  if (const auto file = writer_.files.extract(kFamiliesFile)) {
    summary["families"] = Json::parse(file.mapped());
    read_families(summary["families"], model);
  }
  writer_.report.model = std::make_shared<const ModelReport>(std::move(model));
}

Json ModelStages::run(int threads) {
  Json key = {logs_.inputs, fit_dynamics()};
  auto quality = in_background(threads, [&] { return ForecastQuality(models_, logs_.split); });
  key.push_back(fit_density());
  if (const std::string outcomes = fit_outcomes(); !outcomes.empty()) key.push_back(outcomes);
  judge_dynamics(quality.get());
  writer_.stages.lap("dynamics");
  judge_density();
  limit_the_learned_reward();
  writer_.stages.lap("density");
  return key;
}

void ModelStages::judge_dynamics(ForecastQuality quality) {
  RunReport& report = writer_.report;
  quality.judge(report.verdict);
  if (const auto action = fleeting_action(quality.model.responses, models_, logs_.learnable))
    judge_fleeting(*action, report.verdict);
  report.forecasts = quality.examples;
  report.forecast_errors = quality.errors;
  report.headlines = {
      {"Forecast error", report::percent(quality.settled.value),
       fmt::format("of that of assuming no change, {} steps ahead", quality.settled.steps)}};
  writer_.summary["forecast_rmse"] = quality.json(logs_.data->spec);
  models_.usual_errors = quality.usual;
  allow_for_dead_time(longest_dead_time(quality.model.responses, logs_.data->spec));
  show_model(std::move(quality.model));

  Task& task = models_.task;
  std::ranges::move(task.keep_within_limits(quality.short_term), std::back_inserter(report.notes));
  for (const Limit& limit : task.limits)
    writer_.summary["limit_margins"][task.spec.observations[limit.observation].name] = limit.margin;
}

std::string ModelStages::fit_density() {
  Region& region = *models_.region;
  const bool built_in = config_.density.built_in;
  const std::string key = writer_.stages.run(
      "density", with_code({logs_.inputs, config_.resolved["density"]}, built_in), region,
      [&](const TrainOptions&) { region.fit(*logs_.data, logs_.split, rng("density")); });
  return built_in ? key : key_of(with_code(key, built_in));
}

void ModelStages::judge_density() {
  const Region& region = *models_.region;
  judge_coverage(logs_, models_, writer_.report.verdict, writer_.summary);
  writer_.record_choices("density", region.choices());
  writer_.summary["region"] = region.figures();
  writer_.report.region_columns = region.columns();
  writer_.report.region = std::bind_front(&Region::measure, models_.region);
}

std::string ModelStages::fit_outcomes() {
  LearnedOutcomes& outcomes = models_.outcomes;
  if (!outcomes.reward && !outcomes.termination) return "";
  return writer_.stages.run(
      "outcomes", logs_.inputs_with_rewards, outcomes,
      [&](const TrainOptions&) { outcomes.fit(*logs_.data, logs_.learnable, rng("outcomes")); });
}

void ModelStages::limit_the_learned_reward() {
  const LearnedOutcomes& outcomes = models_.outcomes;
  // A map keeps its own margin inside the data's edge.
  if (outcomes.reward && !models_.region->is_mapped())
    models_.reward_edges = reward_edges(*outcomes.reward, *logs_.data, logs_.learnable);
  for (const Limit& edge : models_.reward_edges) {
    writer_.report.notes.push_back(fmt::format(
        "The logged reward still rises where the logs of {0} end, and is unknown beyond. So the "
        "policy keeps {0} {1} {2}. Give the reward as an expression to free it.",
        logs_.data->spec.observations[edge.observation].name,
        edge.high < HUGE_VAL ? "under" : "over",
        report::number(edge.high < HUGE_VAL ? edge.high : edge.low)));
  }
}

}  // namespace inlier
