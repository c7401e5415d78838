#include "commands.hpp"
#include "inlier/pipeline/pipeline.hpp"
#include "inlier/report/text.hpp"

namespace inlier::cli {

int evaluate_command(const EvaluateArguments& arguments, const Registry& registry) {
  using report::number;
  const Json result =
      evaluate(arguments.folder,
               {arguments.env, arguments.episodes, arguments.seed, arguments.count}, registry);
  if (arguments.json) {
    fmt::print("{}", to_text(result));
    return 0;
  }
  const Json& returns = result["return"];
  fmt::println("Mean return: {:.5g} (95% interval {:.5g} to {:.5g}; {} episodes of {} steps)",
               returns["mean"].get<double>(), returns["low"].get<double>(),
               returns["high"].get<double>(), arguments.episodes, number(result["steps"]));
  if (result.contains("entry_rate")) {
    fmt::println("Episodes that leave the data: {}", report::percent(result["entry_rate"]));
  }
  if (result.contains("counted")) {
    fmt::println("Episodes with {}: {}", arguments.count, report::percent(result["counted"]));
  }
  return 0;
}

}  // namespace inlier::cli
