#pragma once

#include <filesystem>
#include <vector>

#include "log_file.hpp"

namespace inlier::data {

/// The files that a config names, and which of them may supply each wanted series.
class LogFiles {
 public:
  LogFiles(const Reading& reading, const std::filesystem::path& folder);

  /// Whether a time column was found by its name alone, and nothing depends on it.
  [[nodiscard]] bool time_is_optional() const { return time_is_optional_; }
  void ignore_time();

  /// Every wanted series: from data.files if it is there, and otherwise from the joined files.
  [[nodiscard]] std::vector<Table> read(Reading& reading) const;

 private:
  void open(const std::filesystem::path& path, bool joined, const Reading& reading);
  void find_own_files(const Reading& reading, const std::filesystem::path& folder);
  void agree_on_episodes_and_time(const Reading& reading);
  void require_like_columns(const Reading& reading) const;
  [[nodiscard]] bool may_supply(std::size_t file, int index) const;
  [[noreturn]] void refuse_missing(int index, const Reading& reading,
                                   std::vector<std::string> names) const;

  std::vector<std::filesystem::path> paths_;
  std::vector<LogFile> files_;
  std::map<int, std::vector<std::size_t>> own_files_;  // Of the variables that name theirs.
  bool time_is_optional_ = false;
};

}  // namespace inlier::data
