#include "inlier/pipeline/shadow.hpp"

#include <fmt/ranges.h>

#include "inlier/report/shadow_report.hpp"
#include "inlier/report/text.hpp"
#include "inlier/task/forecasts.hpp"
#include "inlier/verdict/drift.hpp"

namespace inlier {
namespace {

constexpr std::int64_t kMostReplayed = 50'000;
constexpr double kOftenOutside = 0.05;
constexpr std::size_t kMostStretchesListed = 100;

// Each set-point's value, or the header of its column.
std::map<std::string, Json> parse_setpoints(const std::vector<std::string>& given,
                                            const Config& config, const Spec& spec) {
  std::vector<std::string> names(spec.setpoints.size());
  std::ranges::transform(spec.setpoints, names.begin(), &Variable::name);
  std::map<std::string, Json> sources;
  for (const auto& [place, header] : config.task.setpoint_columns) sources[names[place]] = header;
  for (const std::string& text : given) {
    const std::size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    if (names.empty()) throw InputError("--setpoint: this run has no set-points.");
    if (std::ranges::count(names, name) == 0)
      throw InputError("--setpoint: no set-point '{}'. {}", name, suggest(name, names));
    if (equals == std::string::npos)
      throw InputError("--setpoint: write {0}=VALUE or {0}=COLUMN.", name);
    const std::string value = text.substr(equals + 1);
    const Json number = Json::parse(value, nullptr, /*allow_exceptions=*/false);
    sources[name] = number.is_number() ? number : Json(value);
  }
  return sources;
}

// A set-point with no source comes from the column of its name. Where the log lacks that, the
// middle of its range joins `sources`.
Logs read_assuming_setpoints(const Config& config, const NewLogs& files, const Spec& spec,
                             std::map<std::string, Json>& sources) {
  std::vector<std::string> notes;
  while (true) {
    std::vector<VariableOptions> columns;
    for (const Variable& setpoint : spec.setpoints) {
      const Json source =
          sources.contains(setpoint.name) ? sources[setpoint.name] : Json(setpoint.name);
      if (source.is_string()) columns.push_back({setpoint.name, source.get<std::string>()});
    }
    try {
      Logs logs = read_new_logs(config, files, columns);
      logs.notes.insert(logs.notes.end(), notes.begin(), notes.end());
      return logs;
    } catch (const MissingColumn& missing) {
      const auto setpoint = std::ranges::find(spec.setpoints, missing.variable, &Variable::name);
      if (setpoint == spec.setpoints.end()) throw;
      if (!sources.emplace(setpoint->name, setpoint->mean).second) throw;
      notes.push_back(
          fmt::format("{}={:.6g} is assumed, as the log has no such column. Use --setpoint for "
                      "another value or column.",
                      setpoint->name, setpoint->mean));
    }
  }
}

// The new logs, with the columns of `spec`.
Logs read_with_setpoints(const Config& config, const NewLogs& files, const Spec& spec,
                         std::map<std::string, Json> sources) {
  Logs logs = read_assuming_setpoints(config, files, spec, sources);
  const std::vector<std::string> names = logs.data.spec.names();
  Spec present = spec;
  present.forecasts.clear();
  Matrix rows(logs.data.rows.rows(), present.width());
  for (int j = 0; j < present.width(); ++j) {
    const auto place = std::ranges::find(names, present.column(j).name);
    if (place == names.end()) {
      rows.col(j).setConstant(sources[present.column(j).name].get<float>());
    } else {
      rows.col(j) = logs.data.rows.col(place - names.begin());
    }
  }
  logs.data.spec = present;
  logs.data.rows = std::move(rows);
  if (!spec.forecasts.empty()) logs.data = with_forecasts(logs.data, spec);
  return logs;
}

Dataset plant_columns(const Dataset& data) {
  Dataset plant{.spec = data.spec.plant(), .episodes = data.episodes};
  plant.rows.resize(data.rows.rows(), plant.spec.width());
  plant.rows << data.rows.leftCols(data.spec.measured_size()),
      data.rows.rightCols(data.spec.action_size());
  return plant;
}

// What the policy would have done at each of `rows`, given what was really done before it.
Matrix replay(const std::shared_ptr<const Controller>& controller, const Dataset& data,
              std::span<const std::int64_t> rows) {
  const Spec& spec = data.spec;
  RunningController running(controller);
  Matrix actions(std::ssize(rows), spec.action_size());
  std::vector<double> wanted(spec.action_size());
  Eigen::Index next = 0;
  for (const Episode& episode : data.episodes) {
    RunningController::State state = running.fresh_state();
    for (std::int64_t row = episode.begin; row < episode.end && next < actions.rows(); ++row) {
      const std::vector<double> values = in_log_units(*controller, data.window(row, 1));
      const auto readings = std::span(values).first(spec.state_size());
      const auto applied = std::span(values).last(spec.action_size());
      if (row == episode.begin) running.observe(state, readings, applied);  // As if at rest there.
      if (row == rows[next]) {
        RunningController::State tried = state;
        running.step(tried, readings, wanted);
        for (int j = 0; j < actions.cols(); ++j)
          actions(next, j) =
              static_cast<float>(wanted[j] - controller->nameplate.actions[j].offset);
        ++next;
      }
      running.observe(state, readings, applied);
    }
  }
  return actions;
}

// A log in shadow shows nothing of how the policy would do, so it cannot better the run's verdict.
void recall_verdict(const Controller& controller, Verdict& verdict) {
  for (const Status status : {Status::caution, Status::do_not_deploy}) {
    if (controller.nameplate.verdict != to_string(status)) continue;
    verdict.add(status,
                fmt::format("The run's own verdict is {}, and its report says why. A replay "
                            "cannot change that.",
                            to_string(status)));
  }
}

Json compare_actions(const ShadowReport& report, Verdict& verdict) {
  const Spec& spec = report.logs->spec;
  Json result;
  std::vector<std::string> parts;
  for (int j = 0; j < spec.action_size(); ++j) {
    const Eigen::ArrayXd done =
        report.logs->rows(report.rows, spec.state_size() + j).cast<double>();
    const Eigen::ArrayXd wanted = report.actions.col(j).cast<double>();
    const double apart = (wanted - done).abs().mean();
    result[spec.actions[j].name] = {
        {"logged_mean", done.mean()}, {"policy_mean", wanted.mean()}, {"mean_difference", apart}};
    parts.push_back(fmt::format("{} by {} (its mean {}, against {} logged)", spec.actions[j].name,
                                report::number(apart), report::number(wanted.mean()),
                                report::number(done.mean())));
  }
  verdict.add(Status::ok, fmt::format("On average the policy would have differed in {}.",
                                      fmt::join(parts, ", and ")));
  return result;
}

Json locate_outside(const ShadowReport& report, Verdict& verdict) {
  const std::vector<std::uint8_t>& outside = report.outside;
  Json stretches = Json::array();
  for (auto at = std::ranges::find(outside, 1);
       at != outside.end() && stretches.size() < kMostStretchesListed;) {
    const auto end = std::find(at, outside.end(), 0);
    stretches.push_back({at - outside.begin() + 1, end - outside.begin()});
    at = std::find(end, outside.end(), 1);
  }
  const double share = static_cast<double>(std::ranges::count(outside, 1)) / std::ssize(outside);
  if (share == 0) {
    verdict.add(Status::ok, "The plant never left the data.");
  } else {
    verdict.add(
        share > kOftenOutside ? Status::caution : Status::ok,
        fmt::format(
            "The plant was outside the data in {} of rows, first in usable rows {} to {}.{}",
            report::percent(share), stretches[0][0].dump(), stretches[0][1].dump(),
            share > kOftenOutside ? " Add this log to the others, and run again." : ""));
  }
  return {{"share", share}, {"rows", stretches}};
}

}  // namespace

Shadow shadow(const std::filesystem::path& folder, const NewLogs& logs,
              const std::vector<std::string>& setpoints, const Registry& registry) {
  const Config config = load_run_config(folder, registry);
  const std::shared_ptr<const Controller> controller = load_controller(folder);
  const Spec& spec = controller->spec;
  const Logs read =
      read_with_setpoints(config, logs, spec, parse_setpoints(setpoints, config, spec));
  const Dataset& data = read.data;
  require_same_interval(*controller, data.interval, logs.files.front());
  const FittedModels models = load_models(config, folder).first;

  ShadowReport report{.logs = &data, .notes = read.notes};
  report.rows = thinned(Anchors(whole(data), 1, 1), kMostReplayed);
  report.actions = replay(controller, data, report.rows);
  std::vector<float> depth(data.rows.rows());
  report.outside.resize(depth.size());
  models.region->measure(data.rows, depth, report.outside);
  const Drift drift(models, plant_columns(data));
  report.forecast_rows = drift.starts;
  report.misses = drift.misses;

  recall_verdict(*controller, report.verdict);
  drift.judge(spec, report.verdict);
  Json summary = {{"data", describe_data(read)},
                  {"notes", read.notes},
                  {"drift", drift.json(spec)},
                  {"outside", locate_outside(report, report.verdict)},
                  {"actions", compare_actions(report, report.verdict)}};
  summary["verdict"] = report.verdict;
  return {std::move(summary), render_shadow_report(report)};
}

}  // namespace inlier
