#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace inlier::data {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Without outer spaces, and without the quotes that a space after the separator leaves in place.
constexpr std::string_view bare(std::string_view cell) {
  cell = trim(cell);
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

std::string lower_case(std::string_view text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// What is compared of a header: no case, leading '#', outer spaces or runs of inner ones.
std::string folded(std::string_view header);

/// A user's text for a message: short, and on one line.
std::string shown(std::string_view text);

bool is_utf8(std::string_view text);

/// The unit in `T (°C)` or `T [degC]`; empty where there is none, or it is not UTF-8.
std::string unit_in(std::string_view header);

/// "1 row", "2 rows".
std::string counted(std::int64_t count, std::string_view noun);

/// Whether a reward expression can use `name`, and the nearest name that it can.
bool is_name(std::string_view name);
std::string name_from(std::string_view header);

/// The words of a header, in lower case: "uFreCool_2 (%)" has u, fre and cool.
class Words {
 public:
  using List = std::initializer_list<std::string_view>;

  explicit Words(std::string_view header);

  [[nodiscard]] bool has(List any) const;
  [[nodiscard]] bool starts(List any) const;
  [[nodiscard]] bool ends(List any) const;
  /// Whether all its words together spell one of these.
  [[nodiscard]] bool is(List any) const;
  [[nodiscard]] const std::vector<std::string>& all() const { return words_; }

 private:
  std::vector<std::string> words_;
};

}  // namespace inlier::data
