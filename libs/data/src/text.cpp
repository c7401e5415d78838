#include "text.hpp"

#include <arrow/util/utf8.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "limits.hpp"

namespace inlier::data {

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string folded(std::string_view header) {
  const std::string spaced = replaced(header, "\u00a0", " ");
  header = trim(spaced);
  if (header.size() > 1 && header.front() == '#') header = trim(header.substr(1));
  std::string result;
  for (const char c : lower_case(header)) {
    if (!is_space(c) || !result.ends_with(' ')) result += is_space(c) ? ' ' : c;
  }
  return result;
}

std::string shown(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string result(text.substr(0, kLongest));
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' '; }, ' ');
  return text.size() > kLongest ? result + "..." : result;
}

bool is_utf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

std::string unit_in(std::string_view header) {
  constexpr std::size_t kLongest = 24;
  // Square brackets come first, for headers such as `Power [W](Hourly)`.
  for (const char* brackets : {"[]", "()"}) {
    const auto open = header.rfind(brackets[0]);
    const auto close = header.find(brackets[1], open);
    if (open == 0 || close == std::string_view::npos) continue;
    const std::string_view unit = trim(header.substr(open + 1, close - open - 1));
    const bool index = std::ranges::all_of(unit, is_digit);
    if (!index && unit.size() <= kLongest && is_utf8(unit)) return shown(unit);
  }
  return {};
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool is_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestName && !is_digit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

std::string name_from(std::string_view header) {
  if (is_name(header)) return std::string(header);
  const auto unit = header.find_first_of("([", 1);
  const bool indexed = unit < header.size() - 1 && is_digit(header[unit + 1]) &&
                       header[unit] == '[' && header[unit - 1] != ' ';
  std::string name;
  for (const char c : header.substr(0, indexed ? header.size() : unit).substr(0, 48)) {
    if (is_letter(c) || is_digit(c)) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return is_name(name) ? name : "x" + name;
}

Words::Words(std::string_view header) {
  char before = ' ';
  for (const char c : header) {
    const bool starts = !is_letter(before) || (before >= 'a' && c <= 'Z');
    if (is_letter(c) && starts) words_.emplace_back();
    if (is_letter(c)) words_.back() += lower_case({&c, 1});
    before = c;
  }
}

bool Words::has(List any) const { return std::ranges::find_first_of(words_, any) != words_.end(); }

bool Words::starts(List any) const {
  return !words_.empty() && std::ranges::find(any, words_.front()) != any.end();
}

bool Words::ends(List any) const {
  return !words_.empty() && std::ranges::find(any, words_.back()) != any.end();
}

bool Words::is(List any) const {
  return std::ranges::find(any, fmt::to_string(fmt::join(words_, ""))) != any.end();
}

}  // namespace inlier::data
