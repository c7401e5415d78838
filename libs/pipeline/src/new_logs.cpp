// Logs that a finished run meets afterwards: in shadow, and at a hand-over.
#include "inlier/pipeline/finished_run.hpp"
#include "inlier/task/setpoints.hpp"

namespace inlier {
namespace {

DataOptions options_for(const Config& config, const NewLogs& logs) {
  if (config.env)
    throw InputError("this run learned on-line, so it has no columns to read a log by.");
  DataOptions options = config.data;
  options.files = logs.files;
  options.join = logs.join;
  // Nothing is learned from them, and a few rows of one episode need not carry its labels.
  options.terminal = std::nullopt;
  for (VariableOptions& action : options.actions) action.min = action.max = std::nullopt;
  return options;
}

void require_smooth_take_over(const Nameplate::Signal& action, double now) {
  if (!std::isfinite(now)) {
    throw InputError(
        "the hand-over: the log's last row does not say where {} stands, so the first move could "
        "be of any size. End the log with a row that has every action.",
        action.name);
  }
  if (!action.bands.empty() || std::abs(now - std::clamp(now, action.min, action.max)) <
                                   action.max_change.value_or(HUGE_VAL))
    return;
  throw InputError(
      "the hand-over: {} stands at {:.6g}, more than its max_change beyond its bounds, {:.6g} to "
      "{:.6g}. Bring it nearer first, or give a wider min and max in data.actions and run again.",
      action.name, now, action.min, action.max);
}

}  // namespace

Logs read_new_logs(const Config& config, const NewLogs& logs,
                   const std::vector<VariableOptions>& further) {
  DataOptions options = options_for(config, logs);
  options.disturbances.insert(options.disturbances.end(), further.begin(), further.end());
  return read_logs(options, std::filesystem::current_path(), std::nullopt, Purpose::replay);
}

void require_same_interval(const Controller& controller, double interval, const std::string& file) {
  const double usual = controller.nameplate.interval;
  if (usual == 0 || interval == 0 || std::abs(interval / usual - 1) <= 0.1) return;
  throw InputError(
      "{}: its rows are {:.4g} s apart, and the run's were {:.4g} s apart. Log at that interval.",
      file, interval, usual);
}

std::vector<double> in_log_units(const Controller& controller, std::span<const float> row) {
  const Nameplate& nameplate = controller.nameplate;
  std::vector<double> values(row.begin(), row.end());
  auto value = values.begin();
  for (const auto* signals : {&nameplate.inputs, &nameplate.actions}) {
    for (const Nameplate::Signal& signal : *signals) *value++ += signal.offset;
  }
  return values;
}

RunningController::State hand_over(RunningController& running, const Config& config,
                                   const NewLogs& logs) {
  // Enough for the tests on the sensors to know them, as well as for the policy's history.
  constexpr int kLeastRows = 256;
  const Controller& controller = running.controller();
  const Spec& spec = controller.spec;
  const LastRows recent = read_last_rows(options_for(config, logs), std::filesystem::current_path(),
                                         std::max(controller.window(), kLeastRows));
  require_same_interval(controller, recent.interval, logs.files.front());
  RunningController::State state = running.fresh_state();
  std::vector<float> row(spec.width(), NAN);  // A forecast that is missing has a stand-in.
  std::vector<double> values;
  for (int j = spec.measured_size(); j < spec.first_forecast(); ++j)
    row[j] = static_cast<float>(spec.column(j).mean);
  for (Eigen::Index i = 0; i < recent.rows.rows(); ++i) {
    const std::span<const float> logged = row_span(recent.rows, i);
    std::ranges::copy(logged.first(spec.measured_size()), row.begin());
    std::ranges::copy(logged.last(spec.action_size()), row.begin() + spec.state_size());
    rest_setpoints(spec, row);
    values = in_log_units(controller, row);
    running.observe(state, std::span(values).first(spec.state_size()),
                    std::span(values).last(spec.action_size()));
  }
  for (int j = 0; j < spec.action_size(); ++j)
    require_smooth_take_over(controller.nameplate.actions[j], values.at(spec.state_size() + j));
  return state;
}

}  // namespace inlier
