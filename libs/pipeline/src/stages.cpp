#include "stages.hpp"

#include <algorithm>

#include "inlier/train/checkpoint_files.hpp"

namespace inlier {

namespace fs = std::filesystem;

std::string key_of(const Json& inputs) {
  return fmt::format("{:016x}", fingerprint(to_text(inputs)));
}

std::string key_of(const Archive& result) {
  return fmt::format("{:016x}", fingerprint(result.serialise()));
}

Archive Stages::find_or_make(const std::string& stage, const Json& inputs,
                             const std::function<Archive(const TrainOptions&)>& make) {
  const std::string key = key_of(Json{inputs, session_.hardware.device, kArchiveFormat});
  const fs::path file = folder_ / stage / (key + ".safetensors");
  const fs::path unfinished = folder_ / stage / (key + ".unfinished");
  const bool redo = std::ranges::count(session_.redo, stage) > 0;
  if (redo) CheckpointFiles(unfinished).remove();

  Archive result;
  detail.clear();
  if (!redo && fs::exists(file)) {
    try {
      result = Archive::load(file);
    } catch (const InputError& error) {
      throw InputError("{} To compute it again, add --redo {}.", error.what(), stage);
    }
    if (session_.on_note) session_.on_note(stage + ": unchanged, so it is reused");
  } else {
    result =
        make({.on_step =
                  [&](const Progress& progress) {
                    if (session_.on_progress) session_.on_progress(stage, progress, detail);
                  },
              .warn = session_.on_note,
              .checkpoint = unfinished,
              .checkpoint_interval = std::chrono::duration<double>(session_.checkpoint_seconds)});
    fs::create_directories(file.parent_path());
    result.save(file);
  }
  CheckpointFiles(unfinished).remove();
  lap(stage);
  return result;
}

void Stages::lap(const std::string& stage) {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> spent = now - std::exchange(lap_start_, now);
  seconds_[stage] = std::round((seconds_.value(stage, 0.0) + spent.count()) * 1000) / 1000;
}

}  // namespace inlier
