// Any text is either refused with an InputError, or read into a sound Dataset.
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "inlier/core/error.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/data/draft.hpp"
#include "inlier/data/logs.hpp"

namespace inlier {
namespace {

// The first byte of the input chooses the config.
DataOptions options_for(std::uint8_t bits, const std::string& file) {
  const bool named = (bits & 1) != 0;
  const auto column = [&](const char* name, int number) {
    return named ? ColumnName(name) : ColumnName(number);
  };
  DataOptions options{.files = {file},
                      .observations = {{"x", column("x", 2), (bits & 2) != 0}},
                      .actions = {{"u", column("u", 3)}}};
  if ((bits & 4) != 0) options.time = column("time", 1);
  if ((bits & 8) != 0) options.episode = column("run", 4);
  if ((bits & 16) != 0) options.terminal = column("end", 4);
  if ((bits & 32) != 0) options.interval = 60;
  return options;
}

bool is_sound(const Dataset& data) {
  std::int64_t row = 0;
  for (const Episode& episode : data.episodes) {
    if (episode.begin != row || episode.end <= row) return false;
    row = episode.end;
  }
  return row == data.rows.rows() && data.transitions() > 0 && data.rows.allFinite();
}

void try_text(std::uint8_t bits, std::string_view text) {
  const auto file = std::filesystem::temp_directory_path() / fmt::format("fuzz-{}.csv", ::getpid());
  std::ofstream(file, std::ios::binary) << text;
  try {
    if ((bits & 64) != 0) {
      draft_config({file});
    } else {
      const Logs logs = read_logs(options_for(bits, file.string()), "");
      if (!is_sound(logs.data)) std::abort();
      check_logs(logs.data);
    }
  } catch (const InputError& refusal) {
    if (std::string_view(refusal.what()).empty()) std::abort();
  }
  std::filesystem::remove(file);
}

}  // namespace
}  // namespace inlier

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size > 0) inlier::try_text(bytes[0], {reinterpret_cast<const char*>(bytes) + 1, size - 1});
  return 0;
}
