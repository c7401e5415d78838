#include "commands.hpp"
#include "inlier/core/files.hpp"
#include "inlier/export/c_header.hpp"
#include "inlier/pipeline/finished_run.hpp"

namespace inlier::cli {

int export_command(const ExportArguments& arguments) {
  const std::shared_ptr<const Controller> controller = load_controller(arguments.folder);
  if (!arguments.force) require_deployable(*controller, arguments.folder);
  write_new_file(arguments.c_header, exports::c_header(*controller, arguments.name),
                 arguments.force);
  fmt::println("{}", arguments.c_header);
  return 0;
}

}  // namespace inlier::cli
