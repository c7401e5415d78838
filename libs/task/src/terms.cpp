#include "inlier/task/terms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "inlier/core/formula.hpp"
#include "inlier/task/expression.hpp"

namespace inlier {
namespace {

// Where the sum's terms begin. Empty if something binds more loosely than a sum.
std::vector<std::size_t> term_starts(const std::string& text) {
  std::vector<std::size_t> starts = {0};
  int depth = 0;
  bool in_number = false;
  char before = '(';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool in_word =
        std::isalnum(static_cast<unsigned char>(before)) != 0 || before == '_' || before == '.';
    if (!in_word)
      in_number = std::isdigit(static_cast<unsigned char>(letter)) != 0 || letter == '.';
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (depth == 0 && std::string_view("<>=!&|?").find(letter) != std::string_view::npos) return {};
    const bool is_exponent = in_number && (before == 'e' || before == 'E');
    if (depth == 0 && (letter == '+' || letter == '-') && (in_word || before == ')') &&
        !is_exponent)
      starts.push_back(i);
    if (letter != ' ') before = letter;
  }
  return starts;
}

// Whether the bracket at `open` closes at the very end.
bool encloses_the_rest(const std::string& text, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    depth += text[i] == '(' ? 1 : text[i] == ')' ? -1 : 0;
    if (depth == 0) return i > open && i + 1 == text.size();
  }
  return false;
}

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" +");
  return text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

}  // namespace

std::vector<std::string> terms_of(std::string expression) {
  expression = checked_formula(expression, "reward");
  std::ranges::replace_if(expression, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
  expression = trimmed(expression);
  const bool negated = expression.starts_with("-(");
  if (const std::size_t open = negated ? 1 : 0; encloses_the_rest(expression, open)) {
    const std::string inner = expression.substr(open + 1, expression.size() - open - 2);
    if (term_starts(inner).empty()) return {expression};
    std::vector<std::string> terms = terms_of(inner);
    for (std::string& term : terms) {
      if (negated)
        term = term.starts_with('-') ? trimmed(term.substr(1)) : fmt::format("-{}", term);
    }
    return terms;
  }
  std::vector<std::size_t> starts = term_starts(expression);
  if (starts.empty()) return {expression};
  starts.push_back(expression.size());
  std::vector<std::string> terms(starts.size() - 1);
  for (std::size_t i = 0; i < terms.size(); ++i)
    terms[i] = trimmed(expression.substr(starts[i], starts[i + 1] - starts[i]));
  return terms;
}

// Two signs in a row parse only where the first subtracts.
Reward reward_from_term(const std::string& term, const Spec& spec) {
  const bool two_signs =
      term.starts_with('-') && term.find_first_not_of(' ', 1) == term.find_first_of("+-", 1);
  return reward_from(two_signs ? "0" + term : term, spec);
}

}  // namespace inlier
