#include "inlier/task/limit.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"
#include "inlier/task/expression.hpp"

namespace inlier {

Schedule::Schedule(std::string text, const Spec& spec, const std::string& source)
    : text_(std::move(text)), columns_(spec.first_forecast()) {
  if (text_.empty()) return;
  std::vector<std::string> names = spec.names();
  names.resize(columns_);
  formula_ = std::make_shared<Expression>(text_, std::move(names), source);
  for (const Variable& observation : spec.observations) {
    if (!formula_->uses(observation.name)) continue;
    throw InputError(
        "{}: a limit may follow disturbances and set-points, and {} is an observation.", source,
        observation.name);
  }
}

double Schedule::in(std::span<const float> row) const { return (*formula_)(row.first(columns_)); }

// A schedule that gives no number leaves the fixed bound.
Band Limit::in(std::span<const float> row) const {
  const auto bound = [&](const Schedule& schedule, double fixed) {
    const double value = schedule ? schedule.in(row) : fixed;
    return std::isnan(value) ? fixed : value;
  };
  return {bound(low_schedule, low), bound(high_schedule, high)};
}

double Limit::excess(std::span<const float> row) const {
  const Band bounds = in(row);
  return std::max(row[observation] - bounds.high, bounds.low - row[observation]);
}

}  // namespace inlier
