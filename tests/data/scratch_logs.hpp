#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/data/logs.hpp"

namespace inlier {

inline const std::filesystem::path kRealLogs = "../shared/data";

inline Logs read_with(const std::string& config, const std::filesystem::path& folder,
                      const std::optional<std::string>& reward = std::nullopt) {
  return read_logs(parse_options<DataOptions>(parse_json(config, "config"), "data"), folder,
                   reward);
}

inline std::vector<float> column_of(const Logs& logs, int column) {
  const Vector values = logs.data.rows.col(column);
  return {values.begin(), values.end()};
}

/// A folder of logs, by default with the observation x and the action u.
class ScratchLogs : public testing::Test {
 protected:
  ScratchLogs() { std::filesystem::create_directories(folder); }
  ~ScratchLogs() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, std::string_view text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
  }

  /// `keys` are further members of the config's `data` object, or replace the usual ones.
  Logs read(std::string_view text, const std::string& keys = "",
            const std::optional<std::string>& reward = std::nullopt) {
    write("log.csv", text);
    Json config = {{"files", {"log.csv"}}, {"observations", {"x"}}, {"actions", {"u"}}};
    config.update(parse_json("{" + keys + "}", "keys"));
    return read_with(config.dump(), folder, reward);
  }

  /// The message with which the log is refused.
  std::string refusal(std::string_view text, const std::string& keys = "") {
    try {
      read(text, keys);
    } catch (const InputError& error) {
      return error.what();
    }
    return "(accepted)";
  }

  // The brackets would be a pattern, if the folder were not taken literally.
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("inlier logs [{}]", ::getpid());
};

}  // namespace inlier
