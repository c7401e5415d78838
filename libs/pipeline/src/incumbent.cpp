#include "incumbent.hpp"

#include <fmt/ranges.h>

#include "inlier/core/files.hpp"
#include "inlier/core/verdict.hpp"
#include "inlier/pipeline/finished_run.hpp"
#include "stages.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

// A policy that was made for another reward, or was free of these limits, is no fair rival.
bool has_same_task(const Config& config, const fs::path& folder) {
  const fs::path file = folder / "config.json";
  const Json earlier = parse_json(read_file(file), file.string());
  const auto task_of = [](const Json& all) {
    Json task = Json::object();
    for (const char* key : {"reward", "limits", "setpoints", "fallback"})
      task[key] = all.value(key, Json());
    for (const Json& action : all.value(Json::json_pointer("/data/actions"), Json::array()))
      task["actions"].push_back(action);
    task["penalty"] = all.value(Json::json_pointer("/penalty/kind"), Json());
    return key_of(task);
  };
  return task_of(earlier) == task_of(config.resolved);
}

}  // namespace

std::string mismatch(const Controller& controller, const Spec& spec, const LogUnits& units) {
  if (controller.spec.names() != spec.names() ||
      controller.spec.state_size() != spec.state_size()) {
    return fmt::format("it was made for the columns {}, and these models have {}",
                       fmt::join(controller.spec.names(), ", "), fmt::join(spec.names(), ", "));
  }
  const Nameplate& nameplate = controller.nameplate;
  auto offset = units.offsets.begin();
  for (const auto* signals : {&nameplate.inputs, &nameplate.actions}) {
    for (const Nameplate::Signal& signal : *signals) {
      if (signal.offset != *offset++) return fmt::format("it gives {} another offset", signal.name);
    }
  }
  if (nameplate.interval > 0 && units.interval > 0 &&
      std::abs(nameplate.interval / units.interval - 1) > 0.1) {
    return fmt::format("it steps every {:.4g} s, and these models every {:.4g} s",
                       nameplate.interval, units.interval);
  }
  return {};
}

Incumbent::Incumbent(const Config& config, const fs::path& out, const Spec& spec,
                     const LogUnits& units)
    : out_(out), named_(config.incumbent.has_value()) {
  if (config.incumbent == "") return;
  if (named_) {
    const fs::path folder = config.folder / *config.incumbent;
    found_ = load_controller(folder);
    in_this_folder_ = fs::exists(out) && fs::equivalent(folder, out);
    if (const std::string why = mismatch(*found_, spec, units); !why.empty())
      throw InputError("incumbent: {} cannot be compared, since {}.", folder.string(), why);
    return;
  }
  try {
    std::shared_ptr<const Controller> earlier = load_controller(out);
    in_this_folder_ = true;
    if (mismatch(*earlier, spec, units).empty() && has_same_task(config, out))
      found_ = std::move(earlier);
  } catch (const InputError&) {
    found_ = nullptr;  // The folder holds no run that could be on a plant.
  }
}

fs::path Incumbent::record_of(const Controller& controller) const {
  const std::string name = key_of(Json(controller.nameplate.fingerprint)) + ".safetensors";
  return out_ / "checkpoints/incumbent" / name;
}

std::shared_ptr<const Controller> Incumbent::before(const Controller& ours) const {
  if (!found_ || !in_this_folder_) return found_;
  const Nameplate& theirs = found_->nameplate;
  const bool repeated = theirs.fingerprint == ours.nameplate.fingerprint;
  std::shared_ptr<const Controller> result = found_;
  if (const fs::path file = record_of(*found_);
      fs::exists(file) && (repeated || theirs.verdict != to_string(Status::ok))) {
    result =
        std::make_shared<Controller>(Controller::from_archive(Archive::load(file), file.string()));
  } else if (repeated || theirs.verdict == to_string(Status::do_not_deploy)) {
    return nullptr;
  }
  if (result->nameplate.fingerprint == ours.nameplate.fingerprint) return nullptr;
  write_new_file(record_of(ours), result->to_archive().serialise(), /*replace=*/true);
  return result;
}

}  // namespace inlier
