#include "inlier/core/formula.hpp"

#include <string_view>
#include <vector>

#include "inlier/core/error.hpp"

namespace inlier {
namespace {

constexpr std::size_t kLongest = 10'000;

// A formula that was pasted from a document has characters that only look like ours.
std::string as_typed(std::string text) {
  for (const auto& [pasted, typed] : {std::pair<std::string_view, const char*>("\u00a0", " "),
                                      {"\u2212", "-"},
                                      {"\u2013", "-"},
                                      {"\u00d7", "*"}}) {
    for (auto at = text.find(pasted); at != std::string::npos; at = text.find(pasted, at)) {
      text.replace(at, pasted.size(), typed);
    }
  }
  return text;
}

void require_plain_comparisons(const std::string& text, const std::string& source) {
  std::vector<int> comparisons = {0};  // In the present term, at each level of brackets.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const auto is_one_of = [c](std::string_view any) { return any.find(c) != std::string::npos; };
    if (c == '(') comparisons.push_back(0);
    if (c == ')' && comparisons.size() > 1) comparisons.pop_back();
    if (is_one_of("&|?:,")) comparisons.back() = 0;
    if (!is_one_of("<>=!")) continue;
    if (text[at + 1] == '=') {
      ++at;
    } else if (c == '=') {
      throw InputError("{}: '=' would assign. Write '==' to compare.", source);
    } else if (c == '!') {
      continue;
    }
    if (++comparisons.back() > 1) {
      throw InputError(
          "{}: in a chain such as a < x < b, the second comparison would see only the 0 or 1 of "
          "the first. Write a < x && x < b.",
          source);
    }
  }
}

}  // namespace

std::string checked_formula(const std::string& text, const std::string& source) {
  if (text.size() > kLongest) {
    throw InputError("{}: {} characters are past the limit of {}.", source, text.size(), kLongest);
  }
  require_plain_comparisons(text, source);
  if (text.find("**") != std::string::npos) {
    throw InputError("{}: write a power as x^2, not x**2.", source);
  }
  return as_typed(text);
}

}  // namespace inlier
