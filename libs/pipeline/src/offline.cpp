// check(), fit() and run() on logs: the stages, in order.
#include "deployment.hpp"
#include "inlier/controller/running_controller.hpp"
#include "inlier/report/text.hpp"
#include "inlier/verdict/evaluation.hpp"
#include "inlier/verdict/step_responses.hpp"
#include "loop_stages.hpp"
#include "model_stages.hpp"
#include "online.hpp"
#include "policy_stages.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

void require_logs(const Config& config, std::string_view command) {
  if (config.env)
    throw InputError("'{}' works on logs, and this config has 'env'. Use 'inlier run'.", command);
}

// A policy that knows only the plant's columns, where there are set-points too.
graph::Graph ignoring_setpoints(const graph::Graph& policy, const Spec& spec) {
  graph::Graph wider;
  const graph::Value rows = wider.input("rows", window_of(policy), spec.width());
  const graph::Value own = graph::beside({rows.middle_cols(0, spec.measured_size()),
                                          rows.middle_cols(spec.state_size(), spec.action_size())});
  wider.define("act", {rows}, wider.call(policy, "act", {own}));
  return wider;
}

class OfflineJob {
 public:
  OfflineJob(const Config& config, const fs::path& out, const Session& session,
             RunWriter::Makes makes)
      : config_(config),
        session_(session),
        logs_(config, session.hardware),
        writer_(config,
                {logs_.inputs_with_rewards, logs_.dynamics->given().value_or(fingerprint(""))}, out,
                session, makes),
        models_(logs_.blank_models(config)) {
    writer_.summary.update(logs_.summary);
    writer_.summary["seconds"]["read"] =
        std::round(std::chrono::duration<double, std::milli>(Clock::now() - start_).count()) / 1000;
    RunReport& report = writer_.report;
    report.spec = logs_.task.spec;
    report.logs = logs_.task.logs;
    report.verdict = logs_.verdict;
    report.notes = logs_.notes;
  }

  Json fit() {
    fit_models();
    // A whole run of this very config holds all that a fit would write, and more.
    if (!writer_.folder.has_finished("policy.pt")) return writer_.finish();
    writer_.summary["verdict"] = writer_.report.verdict;
    return writer_.summary;
  }

  Json run() {
    const Json models_key = fit_models();
    const PolicyStages stages(config_, logs_, models_, models_key, session_.hardware, writer_);
    const Trained clone = stages.clone();
    LoopStages loops(config_, logs_, models_, models_key, writer_);
    const Trained agent = loops.is_the_agent() ? loops.agent() : stages.agent();
    const Spec& spec = models_.task.spec;
    const auto controller = std::make_shared<const Controller>(
        Controller::around(agent.policy, spec, stages.safeguards(agent),
                           log_units(config_, spec, logs_.data->interval)));
    judge(controller, clone, loops);
    writer_.export_controller(*controller);
    writer_.files[kWorldFile] = models_.save(logs_.split.test, controller->window()).serialise();
    return writer_.finish();
  }

 private:
  // Returns what stands for the models in the keys of later stages.
  Json fit_models() {
    ModelStages stages(config_, logs_, models_, writer_);
    Json key = {logs_.inputs, stages.dynamics(), stages.density()};
    if (const std::string outcomes = stages.outcomes(); !outcomes.empty()) key.push_back(outcomes);
    return key;
  }

  void judge(const std::shared_ptr<const Controller>& controller, const Trained& clone,
             LoopStages& loops) {
    const Spec& spec = models_.task.spec;
    DeployedPolicy policy(controller);
    DeployedPolicy baseline(std::make_shared<const Controller>(
        Controller::around(ignoring_setpoints(clone.policy, spec), spec)));
    const Evaluation result(models_, logs_.split, policy, baseline);
    RunReport& report = writer_.report;
    result.judge(models_, logs_.split, config_.agent.traits, report.verdict);
    loops.report(policy, baseline);
    writer_.summary["score"] = result.json();
    report.scores = {result.policy_score, result.clone_score};
    report.paths = result.paths;
    report.headlines.insert(report.headlines.begin(),
                            {{"Estimated return", report::number(result.policy_score.mean_return),
                              fmt::format("over {} steps in the world model", result.steps)},
                             {"Gain over the logged controller", report::number(result.gain.mean),
                              fmt::format("95% interval {} to {}", report::number(result.gain.low),
                                          report::number(result.gain.high))},
                             {"Leaves the data", report::percent(result.avoidable_entry_rate),
                              "of rollouts that could have stayed"}});
    report.step_responses = step_responses(models_, logs_.split, policy);
    judge_tracking(report.step_responses, report.spec, report.verdict);
    if (!report.step_responses.empty())
      writer_.summary["step_responses"] = json_of(report.step_responses, report.spec);
    report.notes.emplace_back("Returns and responses are the world model's estimates.");
  }

  const Config& config_;
  const Session& session_;
  Clock::time_point start_ = Clock::now();
  PreparedLogs logs_;
  RunWriter writer_;
  FittedModels models_;
};

}  // namespace

Json check(const Config& config, const Session& session) {
  require_logs(config, "check");
  PreparedLogs logs(config, session.hardware);
  const FittedModels models = logs.blank_models(config);
  models.region->fit(*logs.data, logs.split, Rng(config.seed).fork("density"));
  judge_coverage(logs, models, logs.verdict, logs.summary);
  logs.summary["verdict"] = logs.verdict;
  logs.summary["notes"] = logs.notes;
  return logs.summary;
}

Json fit(const Config& config, const fs::path& out, const Session& session) {
  require_logs(config, "fit");
  return OfflineJob(config, out, session, RunWriter::Makes::models).fit();
}

Json run(const Config& config, const fs::path& out, const Session& session) {
  if (config.env) return run_online(config, out, session);
  return OfflineJob(config, out, session, RunWriter::Makes::policy).run();
}

}  // namespace inlier
