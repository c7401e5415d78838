#include <algorithm>
#include <set>

#include "commands.hpp"
#include "inlier/core/files.hpp"
#include "inlier/export/c_header.hpp"
#include "inlier/export/fmu.hpp"
#include "inlier/export/model_graph.hpp"
#include "inlier/export/onnx.hpp"
#include "inlier/export/structured_text.hpp"
#include "inlier/export/vectors.hpp"
#include "inlier/pipeline/finished_run.hpp"

namespace inlier::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVectors = ".vectors.csv";

struct Export {
  fs::path path;
  std::string bytes;
  std::string remark;
};

graph::Graph world_model_in(const fs::path& folder, const Controller& controller) {
  const fs::path file = folder / "dynamics.safetensors";
  if (!fs::exists(file)) {
    throw InputError(
        "--model-fmu: {} has no dynamics.safetensors. A run on-line has no world model, and one of "
        "the kind torchscript cannot become an FMU.",
        folder.string());
  }
  return exports::model_graph(Archive::load(file), controller, file.string());
}

std::vector<Export> exports_for(const ExportArguments& wanted,
                                const std::shared_ptr<const Controller>& controller) {
  std::vector<Export> files;
  const auto add = [&](const std::string& path, std::string bytes, std::string remark = "") {
    files.push_back({path, std::move(bytes), std::move(remark)});
    files.push_back({path + kVectors, exports::controller_vectors(controller)});
  };
  if (!wanted.c_header.empty()) add(wanted.c_header, exports::c_header(*controller, wanted.name));
  if (!wanted.onnx.empty()) {
    add(wanted.onnx, exports::onnx(*controller));
    files.push_back({fs::path(wanted.onnx).replace_extension(".observe.onnx"),
                     exports::onnx_observer(*controller)});
  }
  if (!wanted.structured_text.empty()) {
    exports::StructuredText block = exports::structured_text(*controller, wanted.name);
    add(wanted.structured_text, std::move(block.source),
        fmt::format("{} bytes of data, and {} operations a step", block.bytes, block.operations));
  }
  if (!wanted.fmu.empty()) add(wanted.fmu, exports::controller_fmu(*controller, wanted.name));
  if (!wanted.model_fmu.empty()) {
    const graph::Graph model = world_model_in(wanted.folder, *controller);
    files.push_back({wanted.model_fmu, exports::model_fmu(model, *controller, wanted.name)});
    files.push_back({wanted.model_fmu + kVectors, exports::model_vectors(model, *controller)});
  }
  return files;
}

// Finds what would stop a later file, before the first is written.
void require_room(const std::vector<Export>& files, bool replace) {
  std::set<fs::path> taken;
  for (const Export& file : files) {
    const std::string name = file.path.string();
    const fs::path path = fs::weakly_canonical(fs::absolute(file.path));
    if (!taken.insert(path).second)
      throw InputError("{} is named for two files. Give each target its own.", name);
    fs::path folder = path.parent_path();
    while (!fs::exists(folder)) folder = folder.parent_path();
    if (!fs::is_directory(folder) || !path.has_filename() ||
        (fs::exists(path) && !fs::is_regular_file(path)))
      throw InputError("{} cannot be a plain file. Choose another name.", name);
    if (!replace && fs::exists(path) && read_file(path) != file.bytes) {
      throw InputError(
          "{} exists, and holds something else. Move it, choose another name, or add --force.",
          name);
    }
  }
}

}  // namespace

int export_command(const ExportArguments& arguments) {
  const std::array targets = {arguments.c_header, arguments.onnx, arguments.structured_text,
                              arguments.fmu, arguments.model_fmu};
  if (std::ranges::all_of(targets, &std::string::empty)) {
    throw InputError(
        "export: name a file after --c-header, --onnx, --structured-text, --fmu or --model-fmu.");
  }
  const std::shared_ptr<const Controller> controller = load_controller(arguments.folder);
  if (!arguments.force) require_deployable(*controller, arguments.folder);
  const std::vector<Export> files = exports_for(arguments, controller);
  require_room(files, arguments.force);
  for (const Export& file : files) {
    write_new_file(file.path, file.bytes, arguments.force);
    fmt::println("{}{}{}", file.path.string(), file.remark.empty() ? "" : ": ", file.remark);
  }
  return 0;
}

}  // namespace inlier::cli
