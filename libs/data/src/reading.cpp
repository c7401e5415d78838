#include "reading.hpp"

#include <array>

#include "limits.hpp"
#include "text.hpp"

namespace inlier::data {
namespace {

struct Wording {
  const char* reason;
  const char* what;
};

// In the order of Fault.
constexpr std::array<Wording, 11> kWordings = {{
    {"", ""},
    {"missing_value", ""},
    {"missing_value", ""},
    {"bad_quality", "bad by the quality column"},
    {"not_valid", "outside \"valid\""},
    {"sentinel", "a code for no reading"},
    {"sentinel", "stuck far from all others"},
    {"lone_action", "too far from all others to set a bound"},
    {"drop_out", "a drop-out to zero"},
    {"spike", "a spike"},
    {"frozen", "frozen"},
}};

}  // namespace

const char* reason_for(Fault fault) { return kWordings.at(static_cast<int>(fault)).reason; }

const char* reason_without_time(Flaw flaw) {
  constexpr std::array kReasons = {"unreadable_time", "wrong_cell_count", "summary_row",
                                   "commented_row"};
  return kReasons.at(static_cast<int>(flaw));
}

std::int32_t Reading::add_file(const std::string& file, std::int64_t file_rows) {
  require_within("data.files", rows + file_rows, "rows", kMostRows);
  const std::int32_t first = rows;
  files[first] = file;
  rows += static_cast<std::int32_t>(file_rows);
  return first;
}

std::pair<std::string, std::int32_t> Reading::place_of(std::int32_t origin) const {
  const auto& [start, file] = *std::prev(files.upper_bound(origin));
  return {file, origin - start + 1};
}

void Reading::name_faults(int index, std::span<Series* const> parts,
                          std::initializer_list<Fault> faults) {
  std::array<std::int64_t, kWordings.size()> counts{};
  std::array<Sample, kWordings.size()> firsts{};
  for (const Series* part : parts) {
    for (const Sample& sample : *part) {
      if (sample.usable()) continue;
      const int kind = static_cast<int>(sample.fault);
      if (counts.at(kind)++ == 0) firsts.at(kind) = sample;
    }
  }
  const VariableOptions& variable = wanted[index].options;
  const auto* header = std::get_if<std::string>(&variable.column);
  const std::string column = header != nullptr ? fmt::format("'{}'", shown(*header))
                                               : std::to_string(std::get<int>(variable.column));
  for (const Fault fault : faults) {
    const int kind = static_cast<int>(fault);
    if (counts.at(kind) == 0) continue;
    const Sample& first = firsts.at(kind);
    const auto [file, row] = place_of(first.origin);
    if (fault == Fault::absent) {
      logs.notes.push_back(fmt::format(
          "{}, column {}: no value for {}, the first at row {}. If its last value holds there, "
          "give {} a \"hold\" in seconds.",
          file, column, counted(counts.at(kind), "row"), row, shown(variable.name)));
      continue;
    }
    logs.notes.push_back(fmt::format(
        "{}, column {}: {} left out as {}, the first being {:.6g} in row {}.{}", file, column,
        counted(counts.at(kind), "value"), kWordings.at(kind).what, first.value, row,
        fault < Fault::sentinel
            ? ""
            : fmt::format(" If that is wrong, give {} a \"valid\" range.", variable.name)));
  }
}

}  // namespace inlier::data
