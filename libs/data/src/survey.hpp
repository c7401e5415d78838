#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reading.hpp"
#include "roles.hpp"

// What logs hold, before any config names it.
namespace inlier::data {

constexpr int kUsualStepLimit = 1000;

struct Tag {
  std::string title;  ///< Its header, its name in the rows, or the name of a file of its own.
  std::string name;   ///< One that a reward can use, and that no other tag has.
  ColumnName column;
  std::optional<std::string> file;
  std::string unit;
  Role role = Role::observation;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  bool usable = true;    ///< Most of its cells are numbers.
  std::string off_word;  ///< Of a mode, the word in it that means a shutdown.
  bool counts = false;   ///< It only grows.
};

struct Survey {
  std::vector<std::string> files;   ///< Absolute. Those with the first file's tags...
  std::vector<std::string> joined;  ///< ...and the others.
  std::vector<std::string> time;    ///< The first file's headers for it, where they can name it.
  std::optional<ColumnName> episode;
  std::vector<Tag> tags;
};

Survey survey(const std::vector<std::filesystem::path>& files, DataOptions options);

}  // namespace inlier::data
