// check(), fit() and run() on logs: the stages, in order.
#include "forecast_quality.hpp"
#include "inlier/report/text.hpp"
#include "inlier/world_model/forecast.hpp"
#include "job.hpp"
#include "online.hpp"
#include "policy_stages.hpp"
#include "step_responses.hpp"
#include "trial.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

struct FittedEnsemble {
  Ensemble ensemble;
  Metrics metrics;
  std::string choices;

  void checkpoint(Checkpoint& keep) {
    keep("ensemble", ensemble);
    keep("metrics", metrics);
    keep("choices", choices);
  }
};

void require_logs(const Config& config, std::string_view command) {
  if (config.env)
    throw InputError("'{}' works on logs, and this config has 'env'. Use 'inlier run'.", command);
}

// `policy`, which knows only the plant's columns, where there are set-points too.
FunctionPolicy without_setpoints(Policy& policy, const Spec& spec) {
  return FunctionPolicy(
      [&](const History& history, Rows actions) {
        policy.act(Mismatch(spec, history.lanes(), policy.window(), {}).received(history), actions);
      },
      policy.window());
}

class OfflineJob {
 public:
  OfflineJob(const Config& config, const fs::path& out, const Session& session)
      : config_(config),
        session_(session),
        study_(config, session.hardware),
        job_(config, {study_.inputs_with_rewards, fingerprint(study_.given_dynamics_file)}, out,
             session),
        world_(config, study_.data) {
    world_.task = study_.task;
    world_.rewards = study_.rewards;
    job_.summary.update(study_.summary);
    job_.summary["seconds"]["read"] =
        std::round(std::chrono::duration<double, std::milli>(Clock::now() - start_).count()) / 1000;
    RunReport& report = job_.report;
    report.spec = study_.task.spec;
    report.logs = study_.task.logs;
    report.verdict = study_.verdict;
    report.notes = study_.notes;
  }

  Json fit() {
    fit_world();
    // A whole run of this very config holds all that a fit would write, and more.
    if (!job_.folder.has_finished("policy.pt")) return job_.finish();
    job_.summary["verdict"] = job_.report.verdict;
    return job_.summary;
  }

  Json run() {
    fit_world();
    const PolicyStages stages(study_, world_, world_key_, session_.hardware, job_);
    const Trained clone = stages.clone();
    const Trained agent = stages.agent();
    const auto policy = job_.export_policy(world_.task.spec, agent, world_.region->script(),
                                           stages.safeguards(agent));
    score(*policy, *nn::load_policy(compile_policy(study_.data->spec, clone), "the clone"));
    job_.files[kWorldFile] = world_.save(study_.split.test, agent.window).serialise();
    return job_.finish();
  }

 private:
  [[nodiscard]] Rng rng(std::string_view stage) const { return Rng(config_.seed).fork(stage); }

  void fit_world() {
    world_key_ = {study_.inputs, study_.given_dynamics ? adopt_dynamics() : fit_dynamics()};
    const ForecastQuality quality(study_, world_);
    quality.judge(job_.report.verdict);
    job_.report.forecasts = quality.examples;
    job_.report.forecast_errors = quality.errors;
    job_.summary["forecast_rmse"] = quality.json(study_.data->spec);
    forecast_headline_ = {
        "Forecast error", report::percent(quality.ratio),
        fmt::format("of that of assuming no change, {} steps ahead", quality.judged_steps)};
    world_.usual_errors = quality.usual;
    keep_within_limits(quality.short_term);
    job_.stages.lap("dynamics");

    world_key_.push_back(fit_density());
    if (!world_.outcomes.reward && !world_.outcomes.termination) return;
    world_key_.push_back(job_.stages.run(
        "outcomes", study_.inputs_with_rewards, world_.outcomes, [&](const TrainOptions&) {
          for (auto* model : {&world_.outcomes.reward, &world_.outcomes.termination}) {
            if (*model) (*model)->fit(*study_.data, study_.learnable, rng("outcomes"));
          }
        }));
  }

  void keep_within_limits(std::span<const double> errors) {
    Task& task = world_.task;
    task.keep_within_limits(errors);
    for (const Limit& limit : task.limits) {
      const std::string& name = task.spec.observations[limit.observation].name;
      job_.summary["limit_margins"][name] = limit.margin;
      job_.report.notes.push_back(fmt::format("The penalty starts {} short of a limit on {}.",
                                              report::number(limit.margin), name));
    }
    for (std::size_t i = 0; i < task.spec.setpoints.size(); ++i) {
      const Variable& kept = task.spec.setpoints[i];
      const Variable& asked = config_.control.setpoints[i];
      if (kept.low == asked.low && kept.high == asked.high) continue;
      job_.report.notes.push_back(
          fmt::format("To keep within the limits, {} is held to {:.4g} to {:.4g}.", kept.name,
                      kept.low, kept.high));
    }
  }

  std::string fit_dynamics() {
    FittedEnsemble fitted;
    const Json inputs = {study_.inputs, config_.resolved["dynamics"]};
    std::string key = job_.stages.run("dynamics", inputs, fitted, [&](const TrainOptions& options) {
      EnsembleTrainer trainer(config_.dynamics.lstm, *study_.data, study_.learnable,
                              session_.hardware, rng("dynamics"));
      fitted.metrics = train(trainer, options);
      fitted.ensemble = trainer.result();
      fitted.choices = trainer.choices().dump();
    });
    world_.ensemble = fitted.ensemble;
    job_.record_choices("dynamics", Json::parse(fitted.choices));
    job_.record_curves(fitted.metrics);
    Script script = fitted.ensemble.script();
    job_.files["dynamics.pt"] = nn::compile(script, world_.window());
    script.data.texts["window"] = std::to_string(world_.window());
    job_.files["dynamics.safetensors"] = script.data.serialise();
    return key;
  }

  std::string adopt_dynamics() {
    world_.given = study_.given_dynamics;
    Matrix& noise = world_.ensemble.residuals;
    noise = noise_of(*world_.given, *study_.data,
                     thinned(anchors(study_.split.validation, world_.window(), 1), 1024));
    if (!noise.allFinite())
      throw InputError("{}: its output is not finite on the logged rows.", config_.dynamics.file);
    job_.files["dynamics.pt"] = study_.given_dynamics_file;
    job_.record_choices("dynamics", {{"window", world_.window()}});
    return key_of(Json{fingerprint(study_.given_dynamics_file), world_.window()});
  }

  std::string fit_density() {
    Region& region = *world_.region;
    std::string key = job_.stages.run(
        "density", {study_.inputs, config_.resolved["density"]}, region,
        [&](const TrainOptions&) { region.fit(*study_.data, study_.split, rng("density")); });
    check_goal(config_, study_, region, job_.report.verdict);
    if (!study_.task.spec.setpoints.empty())
      job_.summary["setpoints_covered"] = check_setpoints(study_, region, job_.report.verdict);
    job_.record_choices("density", region.choices());
    job_.summary["region"] = region.figures();
    job_.report.region_columns = region.columns();
    job_.report.region = std::bind_front(&Region::measure, world_.region);
    job_.stages.lap("density");
    return key;
  }

  void score(Policy& policy, Policy& clone) {
    FunctionPolicy blind_clone = without_setpoints(clone, world_.task.spec);
    const Trial trial(study_, world_, policy, blind_clone);
    RunReport& report = job_.report;
    trial.judge(study_, world_, report.verdict);
    job_.summary["score"] = trial.json();
    report.scores = {trial.policy_score, trial.clone_score};
    report.paths = trial.paths;
    report.headlines = {{"Estimated return", report::number(trial.policy_score.mean_return),
                         fmt::format("over {} steps in the world model", trial.steps)},
                        {"Gain over the logged controller", report::number(trial.gain.mean),
                         fmt::format("95% interval {} to {}", report::number(trial.gain.low),
                                     report::number(trial.gain.high))},
                        {"Leaves the data", report::percent(trial.avoidable_entry_rate),
                         "of rollouts that could have stayed"},
                        forecast_headline_};
    report.step_responses = step_responses(study_, world_, policy);
    judge_tracking(report.step_responses, report.spec, report.verdict);
    if (!report.step_responses.empty())
      job_.summary["step_responses"] = json_of(report.step_responses, report.spec);
    report.notes.emplace_back("Returns and responses are the world model's estimates.");
  }

  const Config& config_;
  const Session& session_;
  Clock::time_point start_ = Clock::now();
  Study study_;
  Job job_;
  World world_;
  Json world_key_;
  report::Headline forecast_headline_;
};

}  // namespace

Json check(const Config& config, const Session& session) {
  require_logs(config, "check");
  Study study(config, session.hardware);
  Region region(config.region, study.data->spec, config.density.make());
  region.fit(*study.data, study.split, Rng(config.seed).fork("density"));
  check_goal(config, study, region, study.verdict);
  if (!study.task.spec.setpoints.empty())
    study.summary["setpoints_covered"] = check_setpoints(study, region, study.verdict);
  study.summary["verdict"] = study.verdict;
  study.summary["notes"] = study.notes;
  return study.summary;
}

Json fit(const Config& config, const fs::path& out, const Session& session) {
  require_logs(config, "fit");
  return OfflineJob(config, out, session).fit();
}

Json run(const Config& config, const fs::path& out, const Session& session) {
  return config.env ? run_online(config, out, session) : OfflineJob(config, out, session).run();
}

}  // namespace inlier
