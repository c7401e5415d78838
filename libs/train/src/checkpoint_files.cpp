#include "inlier/train/checkpoint_files.hpp"

#include "inlier/core/error.hpp"

namespace inlier {

namespace fs = std::filesystem;

CheckpointFiles::CheckpointFiles(const fs::path& stem)
    : newest_(stem.string() + ".safetensors"), previous_(stem.string() + ".previous.safetensors") {}

void CheckpointFiles::save(const Archive& archive) const {
  fs::create_directories(fs::absolute(newest_).parent_path());
  if (fs::exists(newest_)) fs::rename(newest_, previous_);
  archive.save(newest_);
}

std::optional<Archive> CheckpointFiles::load(
    const std::function<void(const std::string&)>& warn) const {
  std::string failure;
  for (const fs::path& path : {newest_, previous_}) {
    if (!fs::exists(path)) continue;
    try {
      Archive archive = Archive::load(path);
      if (failure.empty()) return archive;
      if (warn) warn(failure + " Resuming from the checkpoint before it.");
      // Or the next save would put the damaged file in the good one's place.
      fs::rename(newest_, newest_.string() + ".unreadable");
      return archive;
    } catch (const InputError& error) {
      if (failure.empty()) failure = error.what();
    }
  }
  if (failure.empty()) return std::nullopt;
  throw InputError("{} No earlier checkpoint can be read; delete {}.* to train this again.",
                   failure, fs::path(newest_).replace_extension().string());
}

void CheckpointFiles::remove() const {
  fs::remove(previous_);
  fs::remove(newest_);
}

}  // namespace inlier
