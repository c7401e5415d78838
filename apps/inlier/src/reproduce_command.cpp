#include "commands.hpp"
#include "inlier/reproduce/density_guided.hpp"
#include "terminal_session.hpp"

namespace inlier::cli {

int reproduce_command(const ReproduceArguments& arguments) {
  const std::string table =
      reproduce_density_guided({arguments.quick, arguments.seed, arguments.seeds}, arguments.out,
                               terminal_session({.threads = arguments.threads}));
  fmt::print("{}", table);
  print_report_path(arguments.out);
  return 0;
}

}  // namespace inlier::cli
