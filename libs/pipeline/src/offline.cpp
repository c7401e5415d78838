// check(), fit() and run() on logs: the stages, in order.
#include "clones.hpp"
#include "deployment.hpp"
#include "inlier/controller/running_controller.hpp"
#include "judging.hpp"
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

class OfflineJob {
 public:
  OfflineJob(const Config& config, const fs::path& out, const Session& session,
             RunWriter::Makes makes)
      : config_(config),
        session_(session),
        logs_(config, session.hardware),
        units_(log_units(config, logs_.task.spec, logs_.data->interval)),
        incumbent_(config, out, logs_.task.spec, units_),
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
    LoopStages loops(config_, logs_, models_, models_key, writer_);
    const auto [usual, mean] = fit_clones(config_, logs_, stages.problem(), writer_);
    const graph::Graph& clone = usual.policy;
    const Judging judging(config_, logs_, models_, stages.problem(), clone);
    // A mean of levels is no level, but a network can start from it.
    const bool is_discrete = models_.task.spec.has_discrete_action();
    const bool from_mean = mean && (is_discrete || !judging.clone_beats(*mean));
    Candidates candidates{{{0, from_mean && !is_discrete ? *mean : clone}}};
    writer_.stages.lap("clone");
    if (loops.is_the_agent()) {
      candidates.all.push_back({1, loops.agent().policy});
    } else {
      stages.climb(from_mean ? *mean : clone, candidates);
    }
    loops.search_ahead(session_.hardware.threads);
    judging.weigh(candidates);
    // Whoever names another agent than the default wants that agent's policy.
    candidates.choose(config_.agent.traits.refinable ? config_.trust : config_.trust.value_or(1));
    const Candidate& chosen = candidates.chosen();
    if (!config_.trust) writer_.record_choices("", {{"trust", chosen.trust}});
    const Spec& spec = models_.task.spec;
    const auto controller = std::make_shared<const Controller>(
        Controller::around(chosen.policy, spec, stages.safeguards(chosen), units_));
    judging.judge(controller, chosen.policy, candidates, incumbent_, writer_);
    writer_.stages.lap("score");
    DeployedPolicy policy(controller);
    loops.report(policy, *judging.clone().make());
    writer_.export_controller(*controller);
    writer_.files[kWorldFile] = models_.save(logs_.split.test, controller->window()).serialise();
    return writer_.finish();
  }

 private:
  Json fit_models() {
    return ModelStages(config_, logs_, models_, writer_).run(session_.hardware.threads);
  }

  const Config& config_;
  const Session& session_;
  Clock::time_point start_ = Clock::now();
  PreparedLogs logs_;
  LogUnits units_;
  Incumbent incumbent_;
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
