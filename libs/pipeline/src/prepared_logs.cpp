#include "prepared_logs.hpp"

#include <fmt/ranges.h>

#include "deployment.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/data/logs.hpp"
#include "inlier/nn/runtime.hpp"
#include "stages.hpp"

namespace inlier {
namespace {

// The least that each of training, validation and test can be fitted or scored on.
constexpr std::int64_t kLeastWindows = 2;
constexpr std::int64_t kLeastTrainingWindows = 16;

void require_enough_rows(const Dataset& data, const Split& parts, int window) {
  const auto windows = [&](const Part& part) { return Anchors(part, window, 1).size(); };
  if (windows(parts.training) >= kLeastTrainingWindows &&
      windows(parts.validation) >= kLeastWindows && windows(parts.test) >= kLeastWindows) {
    return;
  }
  std::int64_t longest = 0;
  for (const Episode& episode : data.episodes)
    longest = std::max(longest, episode.end - episode.begin);
  throw InputError(
      "too few rows: the logs have {} rows, and {} in their longest episode. That leaves "
      "too few windows of {} {} and the next to learn from and to hold out. Log more{}.",
      data.rows.rows(), longest, window, window == 1 ? "row" : "rows",
      window == 1 ? "" : ", or shorten dynamics.window");
}

void require_finite_rewards(const Config& config, const Dataset& data) {
  const std::vector<std::int64_t> rows = anchors(whole(data), 1, 1);
  const std::vector<double> rewards = rewards_at(config.task.reward, data, rows);
  // Past this, sums over an episode would overflow float32.
  const auto bad =
      std::ranges::find_if(rewards, [](double value) { return !(std::abs(value) < 1e30); });
  if (bad == rewards.end()) return;
  std::vector<std::string> values;
  for (int j = 0; j < std::min(data.spec.width(), 8); ++j) {
    values.push_back(fmt::format("{} = {}", data.spec.column(j).name,
                                 data.rows(rows[bad - rewards.begin()], j)));
  }
  throw InputError(
      "reward: it is not finite ({}) on the logged row with {}. Guard any division, "
      "logarithm or root.",
      *bad, fmt::join(values, ", "));
}

// Gains that are typed into the plant's own controller will have the actuator's whole range.
void use_given_bounds(const Config& config, Spec& spec, std::vector<std::string>& notes) {
  spec.actions = with_given_ranges(config, spec).actions;
  std::erase_if(notes, [](const std::string& note) {
    return note.find("the policy keeps to the logged range") != std::string::npos;
  });
}

}  // namespace

FittedModels models_for(const Config& config, std::shared_ptr<const Dataset> data,
                        std::shared_ptr<WorldModel> dynamics) {
  auto region = std::make_shared<Region>(config.region, data->spec, config.density.make());
  return {{config.task.reward, config.penalty, config.discount, config.seed},
          std::move(data),
          std::move(dynamics),
          std::move(region)};
}

FittedModels PreparedLogs::blank_models(const Config& config) const {
  FittedModels models = models_for(config, data, dynamics);
  models.task = task;
  models.rewards = rewards;
  return models;
}

PreparedLogs::PreparedLogs(const Config& config, const Hardware& hardware) {
  nn::prepare(hardware);
  Logs logs = today.read(config);
  summary = {{"data", describe_data(logs)}, {"columns", describe_columns(logs)}};
  if (!today.loops.empty()) summary["loops"]["today"] = today.summary;
  notes = logs.notes;
  inputs = {logs.plant_fingerprint, logs.data.spec.without_units(), config.seed};
  inputs_with_rewards = {inputs, logs.fingerprint};
  const Region names_checked(config.region, logs.data.spec, config.density.make());

  dynamics = config.dynamics.make({logs.data.spec, hardware, config.folder});
  split = inlier::split(logs.data, Rng(config.seed).fork("split"));
  learnable = joined(split.training, split.validation);
  require_enough_rows(logs.data, split, dynamics->least_window());

  verdict = check_logs(logs.data, logs.actuators, today.loops);
  logs.data.spec = standardised_on(logs.data, learnable);
  data = std::make_shared<const Dataset>(std::move(logs.data));
  task = Task(config.task, data, learnable, Rng(config.seed), logs.actuators);
  if (config.agent.traits.tunes_loops) use_given_bounds(config, task.spec, notes);
  require_reachable_fallback(config, task.spec);
  require_finite_rewards(config, *task.logs);
  const std::vector<double> seen =
      rewards_at(config.task.reward, *task.logs, anchors(learnable, 1, 1));
  // Where episodes end, a constant reward other than 0 still pays for going on, or for ending.
  const bool ends_count =
      seen.front() != 0 && std::ranges::any_of(data->episodes, &Episode::terminated);
  if (std::ranges::min(seen) == std::ranges::max(seen) && !ends_count) {
    verdict.add(Status::do_not_deploy,
                "The reward is the same on every logged row, so the logs show nothing to prefer. "
                "Check the reward, or log the plant where it changes.");
  }
  rewards = RewardRange::of(seen);
}

}  // namespace inlier
