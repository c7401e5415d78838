#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "inlier/core/error.hpp"

namespace inlier::testing {

/// An empty folder that is removed with this object.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "inlier-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Matches a function that throws an InputError with these words.
inline auto refuses(const std::string& words) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(words));
}

}  // namespace inlier::testing
