#include "run_writer.hpp"

#include "deployment.hpp"
#include "format_1.hpp"
#include "inlier/export/onnx.hpp"
#include "inlier/export/torchscript.hpp"
#include "inlier/report/text.hpp"
#include "inlier/train/metrics_files.hpp"
#include "switch_counts.hpp"

namespace inlier {
namespace {

const std::vector<std::string> kOutputs = {
    "checkpoints", "config.json",        "summary.json",      "report.html",
    "metrics.csv", "tensorboard",        "policy.pt",         "policy.onnx",
    "dynamics.pt", "policy.safetensors", "world.safetensors", "dynamics.safetensors"};

// The run's config.json lies elsewhere than the one given, so its paths move with it.
void rebase_paths(Json& paths, const std::filesystem::path& from, const std::filesystem::path& to) {
  for (Json& path : paths) {
    const std::filesystem::path given = path.get<std::string>();
    if (given.empty() || given.is_absolute()) continue;
    const auto whole = (std::filesystem::weakly_canonical(from) / given).lexically_normal();
    path = whole.lexically_relative(std::filesystem::canonical(to)).string();
  }
}

// The same problem, which sets `used` when an agent asks for one of its environments.
Problem noting_use(Problem problem, const std::shared_ptr<bool>& used) {
  for (auto* make : {&problem.environment, &problem.model}) {
    if (!*make) continue;
    *make = [inner = *make, used](int lanes) {
      *used = true;
      return inner(lanes);
    };
  }
  return problem;
}

// A learner that can be given up before its end.
struct Raced final : Learner {
  explicit Raced(Learner& runner) : inner(runner) {}

  void step(Metrics& metrics) override { inner.step(metrics); }
  [[nodiscard]] Progress progress() const override {
    Progress result = inner.progress();
    if (given_up) result.total = result.done;
    return result;
  }
  void checkpoint(Checkpoint& keep) override {
    inner.checkpoint(keep);
    if (given_up || keep.has("given_up")) keep("given_up", given_up);
  }

  Learner& inner;
  bool given_up = false;
};

}  // namespace

void Trained::checkpoint(Checkpoint& keep) {
  int window = keep.restoring() ? 0 : window_of(policy);
  keep("window", window);
  if (keep.has("script")) {
    Archive weights;
    keep("script.data", weights);
    policy = format_1::trained_policy(weights, window, width);
  } else {
    keep("policy", policy);
  }
  keep("metrics", metrics);
  keep("unit", unit);
  keep("choices", choices);
  if (given_up || keep.has("given_up")) keep("given_up", given_up);
}

std::string reason_for(const std::string& key) {
  static const std::map<std::string, std::string> reasons = {
      {"dynamics.window",
       "The shortest whose linear model forecasts held-out rows about as well as the best"},
      {"discount", "So that the policy looks well beyond the dead time"},
      {"trust", "The boldest candidate whose gain stands up to the doubt about the models"},
      {"dynamics.units", "From the number of columns"},
      {"dynamics.updates",
       "From the number of rows; each member stops early if its forecasts get worse"},
      {"density.on", "Every observation"},
      {"density.bandwidth", "In whitened coordinates"},
      {"density.threshold", "Low enough to keep nearly all held-out rows"},
      {"density.margin", "In bandwidths; it keeps the policy off the data's edge"},
      {"rollouts.action_offset",
       "Used where the reward has a target, so that the policy learns to cancel an offset"},
      {"rollouts.history",
       "The model's window, or enough to find an offset where the reward has a target"},
      {"rollouts.steps", "From the policy's history and the dead time"},
      {"rollouts.trim",
       "Used where the reward has a target, unless it makes the validation score worse"},
      {"polish.updates",
       "From the number of columns, where the world model and the penalty have slopes"},
      {"rollouts.action_delay",
       "A sixteenth of the window; it leaves the policy a margin against oscillation"},
      {"polish.rate", "From the policy's window"},
      {"polish.steps", "From the policy's window and the dead time"},
      {"penalty.size", "From the span of the logged rewards"},
      {"penalty.move_cost", "From how smooth the logged actions are"}};
  return reasons.contains(key) ? reasons.at(key) : "The default for this kind of run";
}

RunWriter::RunWriter(const Config& config, const Json& inputs, const std::filesystem::path& out,
                     const Session& session, Makes makes)
    : folder(out, kOutputs, key_of(Json{config.resolved, inputs, session.hardware.device}),
             session.on_note, makes == Makes::models ? "policy.pt" : ""),
      stages(folder.checkpoints(), session),
      summary({{"format", kFolderFormat}}),
      config_(config),
      resolved_(config.resolved) {
  for (const char* key : {"/data/files", "/data/join", "/dynamics/file", "/incumbent"}) {
    const Json::json_pointer place(key);
    if (resolved_.contains(place) && !resolved_[place].is_null())
      rebase_paths(resolved_[place], config.folder, out);
  }
  if (!resolved_.contains("data")) return;
  for (const char* role : {"observations", "disturbances", "actions"}) {
    for (Json& variable : resolved_["data"][role]) {
      if (variable.contains("file") && variable["file"].is_string())
        rebase_paths(variable["file"], config.folder, out);
    }
  }
}

Trained RunWriter::train_agent(const Json& inputs, const Problem& problem, BestPolicy best,
                               std::optional<double> to_beat) {
  Trained trained{.width = problem.spec.width()};
  const Json all_inputs = with_code(
      {inputs, config_.resolved["agent"], config_.discount, config_.seed}, config_.agent.built_in);
  const auto compute = [&](TrainOptions options) {
    const auto uses_the_model = std::make_shared<bool>();
    const Problem watched = noting_use(problem, uses_the_model);
    const std::unique_ptr<Agent> agent =
        config_.agent.make(watched, Rng(config_.seed).fork("agent"));
    if (!*uses_the_model && !config_.task.limits.empty() && options.warn) {
      options.warn(
          "agent: this kind learns from the logs alone, so it cannot learn to keep to "
          "'limits'. They are only checked afterwards.");
    }
    const auto is_bounded = [](const Variable& action) { return action.max_change > 0; };
    if (agent->policy().window() < 2 && std::ranges::any_of(problem.spec.actions, is_bounded))
      throw InputError("max_change: this agent's policy does not see its last action.");
    options.also_saved = &best;
    options.evaluate = [&](Metrics& metrics) { best.consider(agent->policy(), metrics); };
    Raced raced(*agent);
    options.on_point = [&](const Metrics& metrics) {
      const auto& returns = metrics.find("eval/mean_reward")->values;
      const Progress progress = agent->progress();
      raced.given_up =
          to_beat && 4 * progress.done >= progress.total && std::ranges::max(returns) < *to_beat;
      stages.detail = "return " + report::number(returns.back());
      write_curves(metrics);
    };
    Metrics metrics = train(raced, options);
    trained = {best.policy(),
               std::move(metrics),
               std::string(agent->progress().unit),
               raced.given_up ? "{}" : agent->choices().dump(),
               raced.given_up,
               trained.width};
  };
  stages.run("agent", all_inputs, trained, compute);
  if (trained.given_up && !to_beat) stages.run("agent", {all_inputs, "whole"}, trained, compute);
  record_choices("agent", Json::parse(trained.choices));
  record_curves(trained.metrics);
  report.step_unit = trained.unit;
  return trained;
}

void RunWriter::export_controller(Controller controller) {
  controller.nameplate.verdict = to_string(report.verdict.status());
  files["policy.pt"] = exports::torchscript(controller);
  files["policy.onnx"] = exports::onnx(controller);
  files["policy.safetensors"] = controller.to_archive().serialise();
  summary["controller"] = controller.nameplate;
  show_safeguards(controller.nameplate, report);
}

void RunWriter::record_choices(const std::string& section, const Json& choices) {
  for (const auto& [name, value] : choices.items()) {
    Json& place = section.empty() ? resolved_[name] : resolved_[section][name];
    if (place == value) continue;
    place = value;
    const std::string key = section.empty() ? name : fmt::format("{}.{}", section, name);
    report.choices.push_back({key,
                              value.is_number_float() ? report::number(value)
                              : value.is_string()     ? value.get<std::string>()
                                                      : value.dump(),
                              reason_for(key)});
  }
}

void RunWriter::record_curves(const Metrics& metrics) { report.metrics.include(metrics); }

void RunWriter::write_curves(const Metrics& more) const {
  Metrics all = report.metrics;
  all.include(more);
  write_metrics_csv(all, folder.path() / "metrics.csv");
  write_tensorboard(all, folder.path() / "tensorboard");
}

Json RunWriter::finish() {
  stages.lap("score");
  show_starts(report, summary);
  summary["verdict"] = report.verdict;
  summary["notes"] = report.notes;
  summary["seconds"].update(stages.seconds());
  for (const auto& [stage, seconds] : summary["seconds"].items())
    report.stage_times.push_back({stage, seconds});
  report.config = to_text(resolved_);
  files["config.json"] = report.config;
  files["summary.json"] = to_text(summary);
  files["report.html"] = render_run_report(report);
  write_curves({});
  folder.publish(files);
  return summary;
}

}  // namespace inlier
