#include "commands.hpp"
#include "inlier/core/files.hpp"
#include "inlier/nn/c_header.hpp"
#include "inlier/pipeline/output_folder.hpp"

namespace inlier::cli {

int export_command(const ExportArguments& arguments) {
  const std::filesystem::path folder = arguments.folder;
  OutputFolder::require_run(folder);
  write_new_file(arguments.c_header, nn::c_header(Archive::load(folder / "policy.safetensors")),
                 arguments.force);
  fmt::println("{}", arguments.c_header);
  return 0;
}

}  // namespace inlier::cli
