#include "inlier/task/setpoints.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "inlier/task/expression.hpp"

namespace inlier {
namespace {

constexpr double kNearby = 0.3;  // Deviations of the observation.
constexpr double kLoggedSetpointRows = 100;
constexpr int kProbes = 12;
constexpr int kGrid = 60;
constexpr double kExact = 1e-3;  // Deviations by which a peak may miss its line.

// Where the reward for resting at `row` peaks along one observation, if it clearly does.
std::optional<double> peak_along(Expression& reward, const Spec& spec, int column,
                                 std::vector<float> row) {
  const auto at = [&](double value) {
    row[column] = static_cast<float>(value);
    const double earned = reward(row, std::span(row).first(spec.state_size()),
                                 std::span(row).last(spec.action_size()));
    return std::isfinite(earned) ? earned : -HUGE_VAL;
  };
  const Variable& variable = spec.observations[column];
  double first = variable.low;
  double last = variable.high;
  for (const Variable& setpoint : spec.setpoints) {
    first = std::min(first, setpoint.low);
    last = std::max(last, setpoint.high);
  }
  const auto node = [&](int index) { return std::lerp(first, last, 3.0 * index / kGrid - 1); };
  int best = 0;
  for (int index = 1; index <= kGrid; ++index) {
    if (at(node(index)) > at(node(best))) best = index;
  }
  if (best == 0 || best == kGrid) return std::nullopt;
  double low = node(best - 1);
  double high = node(best + 1);
  for (int round = 0; round < 60; ++round) {
    const double left = std::lerp(low, high, 0.4);
    const double right = std::lerp(low, high, 0.6);
    if (at(left) < at(right)) {
      low = left;
    } else {
      high = right;
    }
  }
  const double aside = 10 * kExact * variable.deviation;
  const bool sharp = at(low) > at(low - aside) && at(low) > at(low + aside);
  return sharp ? std::optional(std::midpoint(low, high)) : std::nullopt;
}

// The line through the peaks against one column; against the observation itself, a constant.
Target line_through(const Eigen::ArrayXd& peaks, const Matrix& rows, int observation, int source) {
  const Eigen::ArrayXd x = rows.col(source).cast<double>();
  const double spread = (x - x.mean()).square().sum();
  const double slope =
      source != observation && spread > 0 ? ((x - x.mean()) * peaks).sum() / spread : 0;
  return {observation, source, slope, peaks.mean() - slope * x.mean()};
}

}  // namespace

void draw_setpoints(const Spec& spec, std::span<float> state, Rng& rng) {
  for (int column = spec.measured_size(); column < spec.first_forecast(); ++column) {
    const Variable& setpoint = spec.column(column);
    double value = rng.uniform(setpoint.low, setpoint.high);
    const auto target = std::ranges::find(spec.targets, column, &Target::source);
    if (target != spec.targets.end() && rng.uniform() < 0.5) {
      const double wanted =
          state[target->observation] +
          kNearby * spec.observations[target->observation].deviation * rng.normal();
      value = std::clamp((wanted - target->offset) / target->slope, setpoint.low, setpoint.high);
    }
    state[column] = static_cast<float>(value);
  }
}

void rest_setpoints(const Spec& spec, std::span<float> state) {
  for (const Target& target : spec.targets) {
    if (target.source < spec.measured_size() || target.slope == 0) continue;
    state[target.source] =
        static_cast<float>((state[target.observation] - target.offset) / target.slope);
  }
}

Dataset with_setpoints(const Dataset& logs, const std::vector<Variable>& setpoints, Rng rng) {
  Dataset data{logs.spec, {}, logs.rewards, logs.episodes, logs.interval};
  data.spec.setpoints = setpoints;
  const Spec& spec = data.spec;
  data.rows.resize(logs.rows.rows(), spec.width());
  data.rows.leftCols(spec.measured_size()) = logs.rows.leftCols(spec.measured_size());
  data.rows.rightCols(spec.action_size()) = logs.rows.rightCols(spec.action_size());
  // A short log must still hold a fair sample of the range.
  const double change = 1 / std::clamp(data.rows.rows() / 100.0, 1.0, kLoggedSetpointRows);
  auto drawn = data.rows.middleCols(spec.measured_size(), std::ssize(setpoints));
  for (Eigen::Index row = 0; row < drawn.rows(); ++row) {
    if (row == 0 || rng.uniform() < change) {
      draw_setpoints(spec, row_span(data.rows, row), rng);
    } else {
      drawn.row(row) = drawn.row(row - 1);
    }
  }
  return data;
}

std::vector<Target> find_targets(const std::string& reward, const Dataset& data, const Part& part) {
  const Spec& spec = data.spec;
  Expression formula(reward, reward_names(spec), "reward");
  const Matrix rows = data.rows(thinned(Anchors(part, 1, 0), kProbes), Eigen::placeholders::all);
  std::vector<Target> targets;
  for (int column = 0; column < spec.observation_size(); ++column) {
    const Variable& variable = spec.observations[column];
    if (variable.angle || !(formula.uses(variable.name) || formula.uses("next_" + variable.name)))
      continue;
    Eigen::ArrayXd peaks(rows.rows());
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      peaks[i] =
          peak_along(formula, spec, column, {rows.row(i).begin(), rows.row(i).end()}).value_or(NAN);
    }
    for (int source = spec.observation_size() - 1; source < spec.first_forecast(); ++source) {
      const Target target =
          line_through(peaks, rows, column, source < spec.observation_size() ? column : source);
      const Eigen::ArrayXd line =
          target.offset + target.slope * rows.col(target.source).cast<double>().array();
      if (!((peaks - line).abs() <= kExact * variable.deviation).all()) continue;
      targets.push_back(target);
      break;
    }
  }
  return targets;
}

}  // namespace inlier
