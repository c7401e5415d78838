// `live` and `serve`. Their protocols are in the Python package, which takes over the process.
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "commands.hpp"
#include "inlier/pipeline/live_job.hpp"

namespace inlier::cli {
namespace {

constexpr const char* kRemedy =
    "Install the Python package with `pip install '.[live]'` in a checkout, and use its inlier "
    "command, or name its Python in INLIER_PYTHON. In a checkout, ./run inlier needs neither.";

// The working directory leaves the path first, so that no file there is taken for a module.
constexpr const char* kStarter = R"(import sys
sys.path = [folder for folder in sys.path if folder]
try:
    from inlier.live.command import main
except ImportError as error:
    print("inlier: %s: %s. %s" % (sys.executable, error, sys.argv[1]), file=sys.stderr)
    sys.exit(2)
sys.exit(main(sys.argv[2:]))
)";

[[noreturn]] void hand_to_python(const char* command, const Json& options) {
  const char* const named = std::getenv("INLIER_PYTHON");  // NOLINT(concurrency-mt-unsafe)
  const char* const python = named != nullptr ? named : "python3";
  std::string text;
  try {
    text = options.dump(-1, ' ', /*ensure_ascii=*/true);
  } catch (const Json::type_error&) {
    throw InputError("{}: an argument is not UTF-8. Rename that file.", command);
  }
  std::array<const char*, 7> argv = {python, "-c", kStarter, kRemedy, command, text.c_str()};
  ::execvp(python, const_cast<char* const*>(argv.data()));
  throw InputError("{}: cannot start {}: {}. {}", command, python,
                   std::generic_category().message(errno), kRemedy);
}

}  // namespace

int live_command(const LiveArguments& arguments, const Registry& registry) {
  // Its refusals then need no Python.
  prepare_live({arguments.source, arguments.control, arguments.plan, arguments.force}, registry);
  hand_to_python("live", {{"source", arguments.source},
                          {"link", arguments.link},
                          {"control", arguments.control},
                          {"plan", arguments.plan},
                          {"setpoints", arguments.setpoints},
                          {"log", arguments.log},
                          {"steps", arguments.steps ? Json(*arguments.steps) : Json()},
                          {"force", arguments.force}});
}

int serve_command(const ServeArguments& arguments) {
  hand_to_python("serve", {{"env", arguments.env},
                           {"out", arguments.out},
                           {"interval", arguments.interval},
                           {"fast", arguments.fast},
                           {"seed", arguments.seed}});
}

}  // namespace inlier::cli
