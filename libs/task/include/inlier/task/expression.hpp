#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/environment.hpp"

namespace inlier {

/// A formula over named numbers, in muparser's syntax. One thread uses it at a time.
class Expression {
 public:
  /// Throws InputError, starting with `source`, if it does not parse or uses another name.
  Expression(const std::string& text, std::vector<std::string> names, const std::string& source);
  ~Expression();

  /// The values of the first names, and of those that follow.
  double operator()(std::span<const float> values, std::span<const float> more = {},
                    std::span<const float> rest = {});

  [[nodiscard]] bool uses(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The names that a reward may use: a row's, then `next_NAME` for each state column, and then
/// `last_NAME` for each action.
std::vector<std::string> reward_names(const Spec& spec);

/// Where no row before is known, `last_NAME` is the action itself.
Reward reward_from(const std::string& text, const Spec& spec);

/// The reward of each of these logged rows, all of which have a row after them.
std::vector<double> logged_rewards(const Reward& reward, const Dataset& data,
                                   std::span<const std::int64_t> rows);

}  // namespace inlier
