#include "loop_stages.hpp"

#include "inlier/core/background.hpp"
#include "inlier/report/loop_report.hpp"
#include "inlier/train/rollouts.hpp"
#include "settled_rollouts.hpp"

namespace inlier {
namespace {

constexpr int kScoredLanes = 48;
constexpr int kMostColumnsCompared = 24;

Json short_search() { return {{"trials", 150}, {"rollouts", 12}}; }

}  // namespace

void LoopStages::Tuned::checkpoint(Checkpoint& keep) {
  keep("loops", loops);
  keep("metrics", metrics);
  keep("choices", choices);
}

LoopStages::LoopStages(const Config& config, const PreparedLogs& logs, const FittedModels& models,
                       const Json& models_key, RunWriter& writer)
    : config_(config),
      logs_(logs),
      models_(models),
      writer_(writer),
      inputs_({models_key, config.resolved["reward"], config.resolved["penalty"],
               config.resolved["limits"], models.task.spec.without_units(),
               models.settings.discount}) {}

bool LoopStages::is_the_agent() const {
  return config_.agent.traits.tunes_loops && config_.agent.built_in;
}

// The user's reward and limits, with none of the hidden faults and move costs that a network
// trains against: integral action and the margins answer for those.
Problem LoopStages::problem(FittedModels::Members members) const {
  return {.spec = models_.task.spec,
          .environment = settled_rollouts(models_, std::move(members), logs_.learnable,
                                          config_.penalty, PidPolicy::kWindow),
          .logs = models_.task.logs};
}

bool LoopStages::is_compared() const {
  const Spec& spec = models_.task.spec;
  return !is_the_agent() && !spec.targets.empty() && !spec.has_discrete_action() &&
         spec.present_width() <= kMostColumnsCompared;
}

LoopStages::Tuned LoopStages::searched(const Json& keys, const TrainOptions& training) const {
  Pid search(parse_options<Pid::Options>(keys, "agent"), problem(models_.training_members()),
             Rng(config_.seed).fork("loops"), logs_.today.laws(models_.task.spec));
  Metrics metrics = train(search, training);
  return {search.loops(), std::move(metrics), search.choices().dump()};
}

void LoopStages::search_ahead(int threads) {
  if (threads > 1 && is_compared() &&
      !writer_.stages.keeps("loops", {inputs_, "pid", short_search()}))
    ahead_ = in_background(threads, [this] { return searched(short_search(), {}); });
}

void LoopStages::tune(const std::string& stage, const Json& keys) {
  options_ = parse_options<Pid::Options>(keys, "agent");
  writer_.stages.run(stage, {inputs_, "pid", keys}, tuned_, [&](const TrainOptions& training) {
    tuned_ = ahead_.valid() ? ahead_.get() : searched(keys, training);
  });
}

Trained LoopStages::agent() {
  Json keys = config_.resolved["agent"];
  keys.erase("kind");
  tune("agent", keys);
  writer_.record_choices("agent", Json::parse(tuned_.choices));
  writer_.record_curves(tuned_.metrics);
  writer_.report.step_unit = "trials";
  const Spec& spec = models_.task.spec;
  return {.policy = graph_of(PidPolicy(spec, tuned_.loops), spec), .width = spec.width()};
}

void LoopStages::describe(const char* key, std::span<const PidLoop> loops) {
  if (loops.empty()) return;
  const Spec& spec = models_.task.spec;
  const double interval = logs_.data->interval;
  const std::vector<Margins> margins =
      margins_of(loops, problem(models_.training_members()), Rng(config_.seed).fork("loops"));
  for (std::size_t j = 0; j < loops.size(); ++j) {
    Json& entry = writer_.summary["loops"][key][spec.actions[loops[j].action].name];
    if (entry.is_null()) entry = json_of(loops[j], spec, interval);
    if (loops[j].has_feedback()) entry["margins"] = json_of(margins[j], interval);
  }
}

Json LoopStages::scored(const std::string& name, Policy& policy) const {
  const Spec& spec = models_.task.spec;
  const auto environment = settled_rollouts(models_, models_.scoring_members(), logs_.split.test,
                                            models_.scoring_penalty(), PidPolicy::kWindow);
  const std::vector<Rollout> rollouts =
      roll_out(*environment(kScoredLanes), kScoredLanes, policy,
               Rng(config_.seed).fork("side by side"), Paths::kept);
  const auto settled_mean = [&](const auto& at) {
    double sum = 0;
    double count = 0;
    for (const Rollout& rollout : rollouts) {
      const int settled = std::min(settling_steps(models_), rollout.steps / 2);
      for (int step = settled + 1; step <= rollout.steps; ++step, ++count) sum += at(rollout, step);
    }
    return sum / count;
  };
  const auto mean_size = [&](const auto& at) {
    return settled_mean(
        [&](const Rollout& rollout, int step) { return std::abs(at(rollout.path, step)); });
  };
  const double reward =
      settled_mean([](const Rollout& rollout, int step) { return rollout.rewards[step - 1]; });
  Json result = {
      {"name", name}, {"return", reward * models_.horizon()}, {"errors", Json::object()}};
  for (const Target& target : spec.targets) {
    result["errors"][spec.column(target.observation).name] =
        mean_size([&](const Matrix& path, int step) {
          return target.in(row_span(path, step)) - path(step, target.observation);
        });
  }
  for (int j = spec.state_size(); j < spec.width(); ++j) {
    result["moves"][spec.column(j).name] =
        mean_size([&](const Matrix& path, int step) { return path(step, j) - path(step - 1, j); });
  }
  return result;
}

void LoopStages::report(Policy& deployed, Policy& baseline) {
  const Spec& spec = models_.task.spec;
  if (!is_the_agent()) {
    if (!is_compared()) return;
    tune("loops", short_search());
  }
  const std::vector<PidLoop> today = logs_.today.laws(spec);
  describe("today", today);
  describe("retuned", tuned_.loops);

  Json controllers = Json::array();
  if (std::ssize(today) == spec.action_size()) {
    PidPolicy found(spec, today);
    controllers.push_back(scored("Today's loop", found));
  } else {
    controllers.push_back(scored("Today's controller, cloned", baseline));
  }
  PidPolicy retuned(spec, tuned_.loops);
  controllers.push_back(scored("Retuned loop", retuned));
  if (!is_the_agent()) controllers.push_back(scored("Learned policy", deployed));
  Json& summary = writer_.summary["loops"];
  summary["is_the_policy"] = is_the_agent();
  summary["side_by_side"] = {{"steps", models_.horizon()}, {"controllers", controllers}};

  RunReport& report = writer_.report;
  report.loops = report::loop_tables(summary);
  if (!is_the_agent()) {
    report.loops.front().caption +=
        " The retuned loop comes from a short search, and the verdict does not speak for it. "
        "Before "
        "you type in its settings, run with agent.kind set to pid.";
    return;
  }
  for (const auto& [action, loop] : summary["retuned"].items()) {
    const Json peak = loop.value(Json::json_pointer("/margins/peak_sensitivity"), Json(1));
    if (peak.is_number() && peak <= 1.01 * options_.max_sensitivity) continue;
    report.verdict.add(
        Status::caution,
        fmt::format(
            "No settings were found that keep the peak sensitivity of {}'s loop within {:g} "
            "in every model, so it may swing. The plant may be unstable, or its response "
            "unclear: `inlier step-test` plans a test that would show it.",
            action, options_.max_sensitivity));
  }
}

}  // namespace inlier
