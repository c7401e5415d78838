#include "step_test_command.hpp"

#include "inlier/core/files.hpp"
#include "inlier/pipeline/planned_test.hpp"
#include "inlier/report/loop_report.hpp"
#include "inlier/report/text.hpp"
#include "inlier/report/text_table.hpp"

namespace inlier::cli {
namespace {

using report::number;

std::string text(const Json& value) { return value; }
std::string percent(const Json& share) { return number(100 * share.get<double>(), 2) + "%"; }

void print_cost(const Json& summary) {
  if (!summary.contains("cost")) {
    return fmt::println(
        "Cost: unknown, as the logs show neither a PID loop nor the plant's response. Watch the "
        "first steps.");
  }
  const Json& likely = summary["cost"]["likely"];
  const Json& cautious = summary["cost"]["cautious"];
  fmt::println("Cost: the error should rise by about {}, and by {} on a cautious estimate.",
               percent(likely["error_rise"]), percent(cautious["error_rise"]));
  if (!likely.contains("reward")) return;
  fmt::println("  In reward that is {} a step and {} in all ({} and {} if cautious).",
               number(likely["reward_per_step"], 2), number(likely["reward"], 2),
               number(cautious["reward_per_step"], 2), number(cautious["reward"], 2));
}

void print_plan(const Json& summary, const StepTestArguments& arguments) {
  for (const auto& [action, loop] : summary["today"].items())
    fmt::println("The logged controller of {}: {}.", action, text(loop["text"]));
  fmt::println("Plan: {} rows{}, to add to today's {}, in {}", summary["rows"].dump(),
               summary.contains("seconds")
                   ? fmt::format(" ({} h)", number(summary["seconds"].get<double>() / 3600))
                   : "",
               arguments.options.setpoints ? "set-points" : "controller's output", arguments.out);
  for (const auto& [name, signal] : summary["signals"].items()) {
    fmt::println("  {}: ±{}{}{}, held for {} rows on average, and bounded by {}.", name,
                 number(signal["amplitude"]), text(signal["unit"]).empty() ? "" : " ",
                 text(signal["unit"]), signal["hold"].dump(), text(signal["bound_by"]));
  }
  print_cost(summary);
  for (const Json& signal : summary["signals"]) {
    if (!signal.contains("precision")) continue;
    fmt::println("It should show the response of {} to {} to within {}.",
                 text(signal["observation"]), text(signal["action"]), percent(signal["precision"]));
  }
  for (const Json& aim : summary["aims"]) fmt::println("Aim: {}", text(aim));
  for (const Json& note : summary["notes"]) fmt::println("Note: {}", text(note));
  fmt::println("Log what is really applied, with the historian's dead bands and averaging off.");
}

}  // namespace

int step_test_command(const StepTestArguments& arguments, const Registry& registry) {
  TestOptions options = arguments.options;
  options.error_rise = arguments.percent / 100;
  const PlannedTest test = plan_step_test(arguments.source, arguments.settings, options, registry);
  write_new_file(arguments.out, test.csv, arguments.force);
  if (arguments.json) {
    fmt::print("{}", to_text(test.summary));
  } else {
    print_plan(test.summary, arguments);
  }
  return 0;
}

void print_loops(const Json& summary) {
  std::vector<report::CaptionedTable> tables =
      report::loop_tables(summary.value("loops", Json::object()));
  if (tables.empty()) return;
  // Settings are shown only where the verdict speaks for them, and does not forbid them.
  if (!summary["loops"].value("is_the_policy", false) ||
      summary["verdict"]["status"] == "do-not-deploy")
    tables.resize(1);
  for (const auto& [caption, table] : tables) fmt::print("{}\n{}", caption, report::as_text(table));
}

}  // namespace inlier::cli
