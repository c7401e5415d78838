#include "where.hpp"

#include <muParser.h>

#include <algorithm>
#include <array>

#include "inlier/core/formula.hpp"
#include "text.hpp"
#include "text_columns.hpp"

namespace inlier::data {
namespace {

struct Token {
  enum class Kind : std::uint8_t { name, word, other };
  Kind kind;
  std::string text;
};

std::vector<Token> tokens_of(std::string_view text) {
  const auto is_part = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
  std::vector<Token> tokens;
  while (!(text = trim(text)).empty()) {
    const char first = text.front();
    if (first == '"' || first == '\'' || first == '`') {
      const auto end = text.find(first, 1);
      if (end == std::string_view::npos) throw InputError("data.where: a quote is not closed.");
      tokens.push_back({first == '`' ? Token::Kind::name : Token::Kind::word,
                        std::string(text.substr(1, end - 1))});
      text.remove_prefix(end + 1);
      continue;
    }
    const auto in_token = [&](char c) {
      return is_part(first) ? is_part(c)
                            : !is_part(c) && !is_space(c) && c != '"' && c != '\'' && c != '`';
    };
    std::string token(text.begin(), std::ranges::find_if_not(text, in_token));
    text.remove_prefix(token.size());
    if (token == "and" || token == "or") token = token == "and" ? "&&" : "||";
    const bool name = (is_letter(token[0]) || token[0] == '_') && !trim(text).starts_with('(');
    tokens.push_back({name ? Token::Kind::name : Token::Kind::other, std::move(token)});
  }
  return tokens;
}

// A variable lends its column; any other name is a column's own.
Wanted series_named(const std::string& name, Use use, const std::vector<Wanted>& wanted) {
  const auto variable = std::ranges::find_if(
      wanted, [&](const Wanted& one) { return one.is_variable() && one.options.name == name; });
  if (variable == wanted.end()) return {{.name = name, .column = name}, use};
  Wanted lent{variable->options, use};
  if (use == Use::word)
    lent.options = {.name = name, .column = lent.options.column, .file = lent.options.file};
  return lent;
}

}  // namespace

Where::Where(const std::string& text, std::vector<Wanted>& wanted)
    : first_(static_cast<int>(wanted.size())) {
  const std::vector<Token> tokens = tokens_of(text);
  const auto is = [&](std::int64_t at, Token::Kind kind) {
    return at >= 0 && at < std::ssize(tokens) && tokens[at].kind == kind;
  };
  const auto equated_with = [&](std::int64_t at, Token::Kind kind) {
    return std::ranges::any_of(std::array{-1, 1}, [&](int side) {
      return is(at + 2 * side, kind) &&
             (tokens[at + side].text == "==" || tokens[at + side].text == "!=");
    });
  };
  std::map<std::pair<std::string, Use>, std::size_t> places;
  std::string unchecked;
  for (std::int64_t at = 0; at < std::ssize(tokens); ++at) {
    const auto& [kind, token] = tokens[at];
    std::string piece = token;
    if (kind == Token::Kind::word) {
      if (!equated_with(at, Token::Kind::name)) {
        throw InputError(
            R"(data.where: compare '{}' with a column, by == or !=, as in mode == "AUTO".)",
            shown(token));
      }
      piece = fmt::format("({})", words_[token] = label_of(folded(token)));
    } else if (kind == Token::Kind::name) {
      const Use use = equated_with(at, Token::Kind::word) ? Use::word : Use::condition;
      const auto [place, is_new] = places.try_emplace({token, use}, wanted.size());
      if (is_new) wanted.push_back(series_named(token, use, wanted));
      piece = fmt::format("v{}", place->second);
    }
    // A function's bracket, and the sign of an exponent, must follow it at once.
    const bool apart =
        kind != Token::Kind::other || (at > 0 && tokens[at - 1].kind != Token::Kind::other);
    formula_ += (apart ? " " : "") + piece;
    unchecked += kind == Token::Kind::other ? token : " v ";
  }
  std::ignore = checked_formula(unchecked, "data.where");
}

void Where::apply(Grid& grid, Reading& reading) const {
  const int count = static_cast<int>(grid.columns.size());
  std::vector<double> values(count);
  std::map<double, bool> seen;
  for (const auto& [word, label] : words_) seen[label] = false;
  try {
    mu::Parser parser;
    for (int i = first_; i < count; ++i) parser.DefineVar(fmt::format("v{}", i), &values[i]);
    parser.SetExpr(formula_);
    for (std::int64_t row = 0; row < grid.rows(); ++row) {
      bool known = true;
      for (int i = first_; i < count; ++i) {
        known = known && grid.columns[i][row].usable();
        values[i] = grid.columns[i][row].value;
        if (!std::isnan(values[i]) && seen.contains(values[i])) seen[values[i]] = true;
      }
      grid.excluded[row] = !(std::abs(parser.Eval()) > 0) || !known;
    }
    if (parser.GetNumResults() > 1) throw mu::ParserError("a comma splits it in two");
  } catch (const mu::ParserError& error) {
    throw InputError("data.where: \"{:.80}\" does not parse: {:.200}", *reading.options.where,
                     error.GetMsg());
  }
  std::string unseen;
  for (const auto& [word, label] : words_) {
    if (!seen[label])
      unseen += fmt::format(" The word '{}' is nowhere in its column.", shown(word));
  }
  if (std::ranges::count(grid.excluded, false) == 0) {
    throw InputError("data.where keeps no row.{} Correct it, or leave it out.", unseen);
  }
  if (!unseen.empty()) reading.logs.notes.push_back("data.where may have a typing error." + unseen);
}

}  // namespace inlier::data
