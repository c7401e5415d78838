#include "commands.hpp"
#include "inlier/reproduce/papers.hpp"
#include "terminal_session.hpp"

namespace inlier::cli {

int reproduce_command(const ReproduceArguments& arguments) {
  const auto reproduce = arguments.paper == "gmm-q" ? reproduce_gmm_q : reproduce_density_guided;
  const std::string table =
      reproduce({arguments.quick, arguments.seed, arguments.seeds}, arguments.out,
                terminal_session({.threads = arguments.threads}));
  fmt::print("{}", table);
  print_report_path(arguments.out);
  return 0;
}

}  // namespace inlier::cli
