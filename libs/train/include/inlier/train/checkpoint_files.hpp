#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "inlier/core/archive.hpp"

namespace inlier {

/// The newest checkpoint of one piece of work, and the one before it.
class CheckpointFiles {
 public:
  /// They are `STEM.safetensors` and `STEM.previous.safetensors`.
  explicit CheckpointFiles(const std::filesystem::path& stem);

  /// A failure leaves the last good checkpoint in place.
  void save(const Archive& archive) const;

  /// Nothing if none was saved. Where the newest is damaged it tells `warn` and gives the one
  /// before; with no good one left it throws InputError, and never starts afresh in silence.
  [[nodiscard]] std::optional<Archive> load(
      const std::function<void(const std::string&)>& warn) const;

  void remove() const;

 private:
  std::filesystem::path newest_;
  std::filesystem::path previous_;
};

}  // namespace inlier
