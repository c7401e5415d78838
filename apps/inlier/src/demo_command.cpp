// The main job, on the density-guided paper's logs.
#include "commands.hpp"
#include "inlier/core/files.hpp"
#include "inlier/pipeline/pipeline.hpp"
#include "terminal_session.hpp"

namespace inlier::cli {
namespace {

constexpr const char* kConfig =
#include "demo_config.inc"
    ;
constexpr const char* kBand = "theta >= 2*pi/5 && theta <= 3*pi/5";

}  // namespace

int demo_command(const std::string& folder, const Hardware& hardware, const Registry& registry) {
  const std::filesystem::path root = folder;
  const auto config = root / "pendulum.json";
  const auto out = root / "run";
  if (!std::filesystem::exists(config)) write_new_file(config, kConfig, /*replace=*/false);

  fmt::println(stderr,
               "Logging a pendulum under random torque. An episode stops on entering 72 to 108 "
               "degrees.");
  collect_command(
      {.env = "pendulum", .episodes = 2000, .stop_when = kBand, .out = root / "logs/pendulum.csv"},
      registry);
  const Json summary = run(load_config(config, {}, registry), out, terminal_session(hardware));
  print_logs(summary);
  print_verdict(summary);

  fmt::println("\nOn the true pendulum, from starts that can avoid the band:");
  evaluate_command(
      {.folder = out, .env = R"({"kind": "pendulum", "start": "avoidable"})", .count = kBand},
      registry);
  fmt::print("\n");
  print_report_path(out);
  return 0;
}

}  // namespace inlier::cli
