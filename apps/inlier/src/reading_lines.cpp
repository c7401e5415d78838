#include "reading_lines.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "inlier/core/error.hpp"

namespace inlier::cli {
namespace {

constexpr std::string_view kPadding = " \t\r\"";

std::optional<double> number_in(const std::string& cell) {
  char* end = nullptr;
  const double value = std::strtod(cell.c_str(), &end);
  return cell.empty() || *end != '\0' ? std::nullopt : std::optional(value);
}

std::string lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

// What loggers write in place of a value.
bool stands_for_a_reading(const std::string& cell) {
  constexpr std::array kWhole = {"na", "n/a", "#n/a", "<na>", "null", "none", "nil"};
  constexpr std::array kParts = {"bad",     "fail",    "err",     "fault",   "invalid", "missing",
                                 "timeout", "unavail", "unknown", "no data", "offline", "shutdown"};
  const std::string word = lower_case(cell);
  return std::ranges::none_of(word, [](unsigned char letter) { return std::isalpha(letter); }) ||
         std::ranges::count(kWhole, word) > 0 || std::ranges::any_of(kParts, [&](const char* part) {
           return word.find(part) != std::string::npos;
         });
}

}  // namespace

ReadingLines::ReadingLines(const std::vector<Nameplate::Signal>& inputs) : places_(inputs.size()) {
  for (const Nameplate::Signal& input : inputs) names_.push_back(input.name);
  header_ = names_;
  std::iota(places_.begin(), places_.end(), 0);
}

// Cells lie between semicolons, or else commas, or else runs of white space.
void ReadingLines::split(std::string_view line) {
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  const auto holds = [&](char mark) { return line.find(mark) != std::string_view::npos; };
  const std::string_view separators = holds(';') ? ";" : holds(',') ? "," : " \t";
  cells_.clear();
  for (std::size_t begin = 0; begin <= line.size();) {
    const std::size_t end = std::min(line.find_first_of(separators, begin), line.size());
    std::string_view cell = line.substr(begin, end - begin);
    cell.remove_prefix(std::min(cell.find_first_not_of(kPadding), cell.size()));
    cell = cell.substr(0, cell.find_last_not_of(kPadding) + 1);
    if (!cell.empty() || separators.size() == 1)
      std::ranges::replace(cells_.emplace_back(cell), ',', '.');
    begin = end + 1;
  }
}

std::optional<std::vector<std::size_t>> ReadingLines::named_places() const {
  std::vector<std::size_t> places;
  for (const std::string& name : names_) {
    auto cell = std::ranges::find(cells_, name);
    if (cell == cells_.end()) cell = std::ranges::find(cells_, lower_case(name), lower_case);
    const auto place = static_cast<std::size_t>(cell - cells_.begin());
    if (cell == cells_.end() || std::ranges::count(places, place) > 0) return std::nullopt;
    places.push_back(place);
  }
  return places;
}

void ReadingLines::refuse_other_names() const {
  if (std::ranges::all_of(cells_, stands_for_a_reading)) return;
  throw InputError(
      "standard input: the first line, '{:.200}', holds no number, and as a header it does not "
      "name "
      "every input ({}). Correct it, or leave it out.",
      fmt::format("{}", fmt::join(cells_, ", ")), fmt::join(names_, ", "));
}

ReadingLines::Line ReadingLines::read(std::string_view line, std::span<double> readings) {
  split(line);
  const bool first = !cells_.empty() && std::exchange(first_, false);
  const auto is_number = [](const std::string& cell) { return number_in(cell).has_value(); };
  if (first || std::ranges::none_of(cells_, is_number)) {
    if (auto places = named_places()) {
      places_ = std::move(*places);
      header_ = cells_;
      return Line::header;
    }
    if (first && std::ranges::none_of(cells_, is_number)) refuse_other_names();
  }
  const bool whole = cells_.size() == header_.size();
  for (std::size_t j = 0; j < readings.size(); ++j)
    readings[j] = whole ? number_in(cells_[places_[j]]).value_or(NAN) : NAN;
  return whole || cells_.empty() ? Line::readings : Line::wrong_count;
}

}  // namespace inlier::cli
