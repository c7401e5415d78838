#include "inlier/task/expression.hpp"

#include <muParser.h>

#include <algorithm>
#include <set>

#include "inlier/core/error.hpp"
#include "inlier/core/formula.hpp"

namespace inlier {

struct Expression::State {
  mu::Parser parser;
  std::vector<double> values;
  std::set<std::string> used;
  std::vector<std::size_t> read;  // Their places among the values.
};

Expression::Expression(const std::string& text, std::vector<std::string> names,
                       const std::string& source)
    : state_(std::make_unique<State>()) {
  const std::string formula = checked_formula(text, source);
  mu::Parser& parser = state_->parser;
  state_->values.resize(names.size());
  try {
    if (std::ranges::find(names, "pi") == names.end()) parser.DefineConst("pi", std::numbers::pi);
    // Of two equal names the first counts, so that a column may be called last_NAME.
    for (std::size_t i = names.size(); i-- > 0;) parser.DefineVar(names[i], &state_->values[i]);
    parser.SetExpr(formula);
    for (const auto& [name, address] : parser.GetUsedVar()) {
      if (address == nullptr) {
        throw InputError("{}: unknown name '{}'. {}", source, name, suggest(name, names));
      }
      state_->used.insert(name);
      state_->read.push_back(address - state_->values.data());
    }
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw InputError("{}: \"{:.80}\" does not parse: {:.200}", source, text, error.GetMsg());
  }
  if (parser.GetNumResults() != 1) {
    throw InputError("{}: a comma splits it into several values. Write decimals with a point.",
                     source);
  }
}

Expression::~Expression() = default;

double Expression::operator()(std::span<const float> values, std::span<const float> more,
                              std::span<const float> rest) {
  const std::size_t first_of_rest = values.size() + more.size();
  for (const std::size_t i : state_->read) {
    if (i >= first_of_rest + rest.size()) continue;
    state_->values[i] = i < values.size()   ? values[i]
                        : i < first_of_rest ? more[i - values.size()]
                                            : rest[i - first_of_rest];
  }
  return state_->parser.Eval();
}

bool Expression::uses(const std::string& name) const { return state_->used.contains(name); }

std::vector<std::string> reward_names(const Spec& spec) {
  std::vector<std::string> names = spec.names();
  for (int i = 0; i < spec.state_size(); ++i) names.push_back("next_" + spec.column(i).name);
  for (const Variable& action : spec.actions) names.push_back("last_" + action.name);
  return names;
}

Reward reward_from(const std::string& text, const Spec& spec) {
  return [formula = std::make_shared<Expression>(text, reward_names(spec), "reward")](
             const History& history, ConstRows next, std::span<float> reward) {
    for (int lane = 0; lane < history.lanes(); ++lane) {
      const auto last = history.action(lane, history.known(lane) > 1 ? 1 : 0);
      reward[lane] = static_cast<float>((*formula)(history.row(lane), row_span(next, lane), last));
    }
  };
}

std::vector<double> logged_rewards(const Reward& reward, const Dataset& data,
                                   std::span<const std::int64_t> rows) {
  constexpr std::int64_t kChunk = 4096;
  std::vector<double> result;
  for (std::int64_t first = 0; first < std::ssize(rows); first += kChunk) {
    const auto count = static_cast<int>(std::min(kChunk, std::ssize(rows) - first));
    History history(data.spec, count, 2);
    Matrix next(count, data.spec.state_size());
    for (int i = 0; i < count; ++i) {
      const std::int64_t row = rows[first + i];
      const int known = row > data.episode_of(row).begin ? 2 : 1;
      history.start(i, data.rows.middleRows(row + 1 - known, known), known);
      next.row(i) = data.rows.row(row + 1).head(next.cols());
    }
    std::vector<float> rewards(count);
    reward(history, next, rewards);
    result.insert(result.end(), rewards.begin(), rewards.end());
  }
  return result;
}

}  // namespace inlier
