#include "commands.hpp"
#include "inlier/pipeline/compare.hpp"
#include "inlier/report/text.hpp"
#include "inlier/report/text_table.hpp"
#include "terminal_session.hpp"

namespace inlier::cli {

int compare_command(const CompareArguments& arguments, const Registry& registry) {
  const Json result = compare({arguments.folders.begin(), arguments.folders.end()}, arguments.logs,
                              terminal_session(arguments.hardware), registry);
  if (arguments.json) {
    fmt::print("{}", to_text(result));
    return 0;
  }
  const auto shown = [](const Json& value) {
    return report::number(value.is_null() ? NAN : value.get<double>());
  };
  report::Table table{.header = {"Run", "Reward a step", "Gain over the first", "95% interval",
                                 "Outside the data", "Its own verdict"}};
  for (const Json& run : result["runs"]) {
    const Json& gain = run["gain_per_step"];
    table.rows.push_back({run["folder"], shown(run["reward_per_step"]), shown(gain["mean"]),
                          shown(gain["low"]) + " to " + shown(gain["high"]),
                          report::percent(run["steps_outside"]), run["verdict"]});
  }
  fmt::print("{}", report::as_text(table));
  fmt::println("Over {} steps from held-out rows, in {}.",
               result["runs"][0]["gain_per_step"]["steps"].dump(),
               arguments.logs.empty() ? "the models of " + arguments.folders.back()
                                      : std::string("models fitted to those logs"));
  return 0;
}

}  // namespace inlier::cli
