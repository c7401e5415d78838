// check, fit and run.
#include <fmt/ranges.h>

#include "commands.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/data/logs.hpp"
#include "inlier/pipeline/pipeline.hpp"
#include "inlier/report/logs_report.hpp"
#include "inlier/report/text.hpp"
#include "pages.hpp"
#include "step_test_command.hpp"
#include "terminal_session.hpp"

namespace inlier::cli {
namespace {

namespace fs = std::filesystem;

std::string shown(const Json& value) { return value.is_number() ? report::number(value, 4) : "-"; }

void print_columns(const Json& columns) {
  fmt::println("  {:<20} {:>12} {:>12} {:>12}", "", "min", "mean", "max");
  for (const auto& [name, column] : columns.items()) {
    fmt::println("  {:<20} {:>12} {:>12} {:>12}", name, shown(column["min"]), shown(column["mean"]),
                 shown(column["max"]));
  }
}

void print_forecasts(const Json& forecasts) {
  constexpr int kMostShown = 4;
  fmt::println("Forecast error on held-out logs (root mean square, by steps ahead):");
  int count = 0;
  for (const auto& observation : forecasts.front().front().items()) {
    if (++count > kMostShown) return fmt::println("  ... the report has the rest");
    fmt::print("  {:<20}", observation.key());
    for (const auto& steps : forecasts.front().items()) fmt::print(" {:>10}", steps.key());
    for (const auto& [predictor, by_steps] : forecasts.items()) {
      fmt::print("\n    {:<18}", predictor);
      for (const Json& errors : by_steps) fmt::print(" {:>10}", shown(errors[observation.key()]));
    }
    fmt::print("\n");
  }
}

void print_safe_action(const Json& controller) {
  std::vector<std::string> moves;
  for (const Json& action : controller["actions"]) {
    if (action.contains("safe"))
      moves.push_back(fmt::format("{} = {}", action["name"].get<std::string>(),
                                  report::number(action["safe"], action["offset"] == 0 ? 4 : 12)));
  }
  if (moves.empty()) return;
  fmt::println("Safe action, {} steps after an observation fails: {}",
               controller["hold_steps"].dump(), fmt::join(moves, ", "));
}

int print_summary(const Json& summary, const JobArguments& arguments) {
  const std::string status = summary["verdict"]["status"];
  const int exit_status = status == "do-not-deploy" ? 3 : 0;
  if (arguments.json) {
    fmt::print("{}", to_text(summary));
    return exit_status;
  }
  if (summary.contains("data")) print_logs(summary);
  if (arguments.out.empty()) {
    print_columns(summary["columns"]);
    for (const Json& note : summary["notes"]) fmt::println("Note: {}", note.get<std::string>());
  }
  if (summary.contains("forecast_rmse")) print_forecasts(summary["forecast_rmse"]);
  print_loops(summary);
  if (summary.contains("controller")) print_safe_action(summary["controller"]);
  print_verdict(summary);
  if (!arguments.out.empty()) print_report_path(arguments.out);
  return exit_status;
}

int with_progress(Json (*job)(const Config&, const fs::path&, const Session&),
                  const JobArguments& arguments, const Registry& registry) {
  const Config config = load_config(arguments.config, arguments.settings, registry);
  Json summary;
  {
    Session session = terminal_session(arguments.hardware);
    session.redo = arguments.redo;
    session.checkpoint_seconds = arguments.checkpoint_seconds;
    summary = job(config, arguments.out, session);
  }
  return print_summary(summary, arguments);
}

}  // namespace

void print_logs(const Json& summary) {
  const Json& data = summary["data"];
  fmt::println("Logs: {} rows, {} episodes, {} transitions", data["rows"].dump(),
               data["episodes"].dump(), data["transitions"].dump());
  for (const auto& [reason, count] : data["dropped"].items()) {
    fmt::println("  dropped {}: {}", count.dump(), reason);
  }
}

void print_verdict(const Json& summary) {
  fmt::println("Verdict: {}", summary["verdict"]["status"].get<std::string>());
  for (const Json& reason : summary["verdict"]["reasons"])
    fmt::println("  - {}", reason.get<std::string>());
}

int check_command(const JobArguments& arguments, const Registry& registry) {
  const Config config = load_config(arguments.config, arguments.settings, registry);
  // The page comes first: it is most needed where the check goes on to refuse the logs.
  if (!arguments.report.empty()) {
    if (config.env) throw InputError("--report draws logs, and this config has none.");
    const Logs logs = read_logs(config.data, config.folder, config.task.reward_column);
    write_page(arguments.report,
               render_logs_report(logs.trends, logs.notes, check_logs(logs.data, logs.actuators)));
  }
  return print_summary(check(config, {.hardware = arguments.hardware}), arguments);
}

int fit_command(const JobArguments& arguments, const Registry& registry) {
  return with_progress(fit, arguments, registry);
}

int run_command(const JobArguments& arguments, const Registry& registry) {
  return with_progress(inlier::run, arguments, registry);
}

}  // namespace inlier::cli
