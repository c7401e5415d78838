#include "inlier/pipeline/planned_test.hpp"

#include <fmt/ranges.h>

#include "deployment.hpp"
#include "inlier/core/files.hpp"
#include "inlier/core/statistics.hpp"
#include "inlier/pipeline/output_folder.hpp"
#include "inlier/report/text.hpp"
#include "prepared_logs.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;
using report::number;

// An interval narrows with the root of the evidence. The estimate will move too, so it aims at
// twice what would just do.
double evidence_to_clear(const Json& gain, double bar) {
  const double mean = gain["mean"];
  return 2 * std::pow((mean - gain["low"].get<double>()) / (mean - bar), 2);
}

bool is_estimate(const Json& gain) {
  return gain.is_object() && gain.value("mean", Json()).is_number() &&
         gain.value("low", Json()).is_number();
}

// Sizes the test for a finished run, and says what for.
std::vector<std::string> aim_at(const Json& summary, TestOptions& options) {
  std::vector<std::string> aims;
  options.reach_targets = summary.value(Json::json_pointer("/verdict/status"), "") != "ok";
  const Json chosen = summary.value(Json::json_pointer("/score/gain_per_step"), Json());
  if (!is_estimate(chosen)) return aims;
  const auto prove = [&](const std::string& what, const Json& gain, double bar) {
    if (!is_estimate(gain) || gain["mean"] <= bar || gain["low"] > bar) return;
    const double factor = evidence_to_clear(gain, bar);
    options.more_evidence = std::max(options.more_evidence, factor);
    aims.push_back(fmt::format(
        "{} gains about {} a step, but only {} is proved. To prove more than {} takes about {} "
        "times the evidence that the logs hold.",
        what, number(gain["mean"]), number(gain["low"]), number(bar), number(factor, 2)));
  };
  prove("The run's policy", chosen, 0);
  Json boldest = chosen;
  for (const Json& candidate : summary.value("candidates", Json::array())) {
    const Json gain = candidate.value("gain_per_step", Json());
    if (is_estimate(gain) && gain["mean"] > boldest["mean"]) boldest = gain;
  }
  if (boldest != chosen)
    prove("A bolder candidate", boldest, std::max(chosen["low"].get<double>(), 0.0));
  return aims;
}

// Fixed bounds that leave the logs as little room as a scheduled limit ever does.
TestedPlant::Limit at_its_nearest(const Limit& limit, const Dataset& logs) {
  const auto y = static_cast<int>(limit.observation);
  const Variable& logged = logs.spec.observations[y];
  TestedPlant::Limit nearest{y};
  for (Eigen::Index row = 0; row < logs.rows.rows(); ++row) {
    const Band bounds = limit.in(logs.window(row, 1));
    nearest.low = std::max(nearest.low, logged.low - (logs.rows(row, y) - bounds.low));
    nearest.high = std::min(nearest.high, logged.high + (bounds.high - logs.rows(row, y)));
  }
  return nearest;
}

std::string csv_of(const TestPlan& plan) {
  std::vector<std::string> names(plan.signals.size());
  std::ranges::transform(plan.signals, names.begin(), &TestPlan::Signal::name);
  std::string text = fmt::format("{}\n", fmt::join(names, ","));
  for (Eigen::Index row = 0; row < plan.moves.rows(); ++row)
    text += fmt::format("{:.6g}\n", fmt::join(row_span(plan.moves, row), ","));
  return text;
}

Json json_of(const TestPlan::Cost& cost, double rows) {
  Json json = {{"error_rise", cost.error_rise}};
  if (cost.reward)
    json.update({{"reward_per_step", *cost.reward}, {"reward", *cost.reward * rows}});
  return json;
}

Json json_of(const TestPlan& plan, const Dataset& logs, bool setpoints) {
  constexpr std::array kBases = {"fitted model", "error spectrum", "none"};
  const auto rows = static_cast<double>(plan.moves.rows());
  Json json = {{"rows", plan.moves.rows()}};
  if (logs.interval > 0) json["seconds"] = rows * logs.interval;
  for (const TestPlan::Signal& signal : plan.signals) {
    const Variable& action = logs.spec.actions[signal.action];
    const Variable& observation = logs.spec.observations[signal.observation];
    Json& entry = json["signals"][signal.name] = {
        {"amplitude", std::stod(fmt::format("{:.2g}", signal.amplitude))},
        {"unit", (setpoints ? observation : action).unit},
        {"hold", signal.hold},
        {"bound_by", signal.bound_by},
        {"basis", kBases.at(static_cast<int>(signal.basis))},
        {"action", action.name},
        {"observation", observation.name}};
    if (signal.precision) entry["precision"] = *signal.precision;
  }
  if (plan.likely) {
    json["cost"] = {{"likely", json_of(*plan.likely, rows)},
                    {"cautious", json_of(*plan.cautious, rows)}};
  }
  return json;
}

}  // namespace

PlannedTest plan_step_test(const fs::path& source, const std::vector<std::string>& settings,
                           TestOptions options, const Registry& registry) {
  const bool is_run = fs::is_directory(source);
  if (is_run) OutputFolder::require_run(source);
  const Config config = load_config(is_run ? source / "config.json" : source, settings, registry);
  if (config.env) throw InputError("'step-test' plans from logs, and this config has 'env'.");
  std::vector<std::string> aims;
  if (const fs::path file = source / "summary.json"; is_run)
    aims = aim_at(parse_json(read_file(file), file.string()), options);

  const PreparedLogs logs(config, {});
  const Dataset as_logged =
      logs.today.with_setpoints(*logs.data, with_given_ranges(config, logs.task.spec));
  TestedPlant plant{as_logged, logs.today.loops};
  for (const Limit& limit : logs.task.limits)
    plant.limits.push_back(at_its_nearest(limit, as_logged));
  if (!config.task.reward.empty()) {
    plant.mean_reward = [&](const Dataset& data) {
      std::vector<double> rewards =
          rewards_at(config.task.reward, data, anchors(whole(data), 1, 1));
      for (double& reward : rewards) reward = std::isfinite(reward) ? reward : logs.rewards.worst;
      return mean(rewards);
    };
  }
  const TestPlan plan =
      plan_test(plant, options, Rng(config.seed).fork("test", as_logged.rows.rows()));

  Json summary = json_of(plan, as_logged, options.setpoints);
  summary["today"] = logs.today.summary.is_null() ? Json::object() : logs.today.summary;
  summary["aims"] = aims;
  summary["notes"] = plan.notes;
  return {csv_of(plan), std::move(summary)};
}

}  // namespace inlier
