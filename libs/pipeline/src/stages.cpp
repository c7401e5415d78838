#include "stages.hpp"

#include <algorithm>
#include <map>

#include "inlier/core/files.hpp"

namespace inlier {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReleaseKey = "inlier.release";

Json in_one_form(const Json& json) {
  if (!json.is_structured()) return json;
  if (json.is_array()) {
    Json items = Json::array();
    for (const Json& item : json) items.push_back(in_one_form(item));
    return items;
  }
  std::map<std::string, Json> sorted;
  for (const auto& [name, value] : json.items()) {
    if (!value.is_null()) sorted[name] = in_one_form(value);
  }
  return sorted;
}

// The checkpoints on the way to `result`, from any release, and writes that a kill cut short.
std::vector<fs::path> leading_to(const fs::path& result) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(result.parent_path(), absent)) {
    const bool same_key = file.filename().string().find(result.stem()) != std::string::npos;
    if (same_key && file != result) files.push_back(file);
  }
  return files;
}

void remove_all_leading_to(const fs::path& result) {
  for (const fs::path& file : leading_to(result)) fs::remove(file);
}

}  // namespace

std::string key_of(const Json& inputs) {
  return fmt::format("{:016x}", fingerprint(to_text(in_one_form(inputs))));
}

std::string key_of(const Archive& result) {
  return fmt::format("{:016x}", fingerprint(result.serialise()));
}

Json with_code(Json inputs, bool built_in) {
  if (built_in) return inputs;
  static const std::uint64_t program = fingerprint(read_file("/proc/self/exe"));
  return {std::move(inputs), program};
}

fs::path Stages::file_of(const std::string& stage, const Json& inputs) const {
  const std::string key = key_of(Json{inputs, session_.hardware.device, kStageFormat});
  return folder_ / stage / (key + ".safetensors");
}

bool Stages::keeps(const std::string& stage, const Json& inputs) const {
  return std::ranges::count(session_.redo, stage) == 0 && fs::exists(file_of(stage, inputs));
}

std::string Stages::find_or_make(const std::string& stage, const Json& inputs, const Make& make,
                                 const Restore& restore) {
  const fs::path file = file_of(stage, inputs);
  const std::string key = file.stem();
  if (session_.before_stage) session_.before_stage(file);
  // Training that one release began and another ended could be repeated by neither.
  const std::string unfinished = key + "." INLIER_VERSION ".unfinished";
  const bool redo = std::ranges::count(session_.redo, stage) > 0;
  if (redo) remove_all_leading_to(file);

  Archive result;
  detail.clear();
  if (keeps(stage, inputs)) {
    result = reuse(stage, file, restore);
  } else {
    if (std::ranges::any_of(leading_to(file), [&](const fs::path& other) {
          const std::string name = other.filename();
          return name.starts_with(key) && !name.starts_with(unfinished);
        })) {
      note(stage + ": another release of inlier began it, and that work is not continued");
    }
    result =
        make({.on_step =
                  [&](const Progress& progress) {
                    if (session_.on_progress) session_.on_progress(stage, progress, detail);
                  },
              .warn = session_.on_note,
              .checkpoint = folder_ / stage / unfinished,
              .checkpoint_interval = std::chrono::duration<double>(session_.checkpoint_seconds)});
    result.texts[kReleaseKey] = INLIER_VERSION;
    write_new_file(file, result.serialise(), /*replace=*/true);
    restore(result);
  }
  remove_all_leading_to(file);
  lap(stage);
  result.texts.erase(kReleaseKey);
  return key_of(result);
}

Archive Stages::reuse(const std::string& stage, const fs::path& file,
                      const Restore& restore) const {
  Archive result;
  try {
    result = Archive::load(file);
  } catch (const InputError& error) {
    throw InputError("{} To compute it again, add --redo {}.", error.what(), stage);
  }
  const std::string release = result.texts[kReleaseKey];
  try {
    restore(result);
  } catch (const Error& error) {
    throw InputError(
        "{}: inlier {} made it, and it does not fit this program ({}). To compute it again, add "
        "--redo {}.",
        file.string(), release, error.what(), stage);
  }
  note(release == INLIER_VERSION
           ? stage + ": unchanged, so it is reused"
           : fmt::format("{0}: unchanged, so it is reused as inlier {1} made it (--redo {0} makes "
                         "it anew)",
                         stage, release));
  return result;
}

void Stages::note(const std::string& text) const {
  if (session_.on_note) session_.on_note(text);
}

void Stages::lap(const std::string& stage) {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> spent = now - std::exchange(lap_start_, now);
  seconds_[stage] = std::round((seconds_.value(stage, 0.0) + spent.count()) * 1000) / 1000;
}

}  // namespace inlier
