// Any text, or sheet of a workbook, is either refused with an InputError, or read into a sound
// Dataset.
#include <unistd.h>
#include <zip.h>

#include <cstdlib>
#include <fstream>

#include "inlier/core/error.hpp"
#include "inlier/data/checks.hpp"
#include "inlier/data/draft.hpp"
#include "inlier/data/logs.hpp"

namespace inlier {
namespace {

// The first two bytes of the input choose the config.
DataOptions options_for(unsigned bits, const std::string& file) {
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
  if ((bits & 256) != 0) options.where = "mode == 'AUTO' || x > 2";
  if ((bits & 512) != 0) options.zone = "Europe/Berlin";
  if ((bits & 1024) != 0) options.encoding = "windows-1252";
  if ((bits & 2048) != 0) options.actions[0].shift = -1;
  if ((bits & 4096) != 0) options.actions[0].hold = 90;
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

// A mutated archive would only ever fail its checksum.
void write_workbook(const std::filesystem::path& file, std::string_view sheet) {
  zip_t* archive = ::zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string_view>>{
           {"xl/workbook.xml", R"(<w><sheets><sheet id="a"/></sheets></w>)"},
           {"xl/_rels/workbook.xml.rels", R"(<r><r Id="a" Target="sheet.xml"/></r>)"},
           {"xl/sharedStrings.xml",
            "<s><si><t>time</t></si><si><t>x</t></si><si><t>u</t></si></s>"},
           {"xl/styles.xml",
            R"(<s><cellXfs><xf/><xf numFmtId="22"/><xf numFmtId="21"/></cellXfs></s>)"},
           {"xl/sheet.xml", sheet}}) {
    ::zip_file_add(archive, name, ::zip_source_buffer(archive, text.data(), text.size(), 0), 0);
  }
  if (::zip_close(archive) != 0) std::abort();
}

void try_text(unsigned bits, std::string_view text) {
  const auto file = std::filesystem::temp_directory_path() / fmt::format("fuzz-{}.csv", ::getpid());
  if ((bits & 128) != 0) {
    write_workbook(file, text);
  } else {
    std::ofstream(file, std::ios::binary) << text;
  }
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
  if (size < 2) return 0;
  inlier::try_text(bytes[0] + 256 * bytes[1], {reinterpret_cast<const char*>(bytes) + 2, size - 2});
  return 0;
}
