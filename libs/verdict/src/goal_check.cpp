#include "inlier/verdict/goal_check.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include <nlohmann/json.hpp>
#include "inlier/task/expression.hpp"

namespace inlier {
namespace {

constexpr int kDraws = 50'000;
constexpr double kClearlyBetter = 0.05;  // Spans.

// The reward for resting at each row. One that is not finite counts as the lowest.
Vector resting_rewards(const Reward& reward, const Spec& spec, const Matrix& rows) {
  History history(spec, static_cast<int>(rows.rows()), 1);
  for (int i = 0; i < rows.rows(); ++i) history.start(i, rows.middleRows(i, 1), 1);
  Vector values(rows.rows());
  reward(history, rows.leftCols(spec.state_size()), std::span(values.data(), values.size()));
  return values.array().isFinite().select(values, -HUGE_VALF);
}

using Span = std::array<double, 2>;

// A set-point is covered if one of the logged rows nearest to its targets, moved onto them, is
// still clear of the penalty.
std::vector<Span> covered_spans(const Spec& spec, int column, const Matrix& logged,
                                const Region& region) {
  constexpr int kSteps = 100;
  const auto nearest = std::min<Eigen::Index>(32, logged.rows());
  const Variable& setpoint = spec.column(column);
  std::vector<Span> spans;
  std::vector<Eigen::Index> order(logged.rows());
  std::vector<float> depth(nearest);
  std::vector<std::uint8_t> outside(nearest);
  bool open = false;
  for (int step = 0; step <= kSteps; ++step) {
    const double value = std::lerp(setpoint.low, setpoint.high, static_cast<double>(step) / kSteps);
    Vector distance = Vector::Zero(logged.rows());
    std::map<int, float> wanted;
    for (const Target& target : spec.targets) {
      if (target.source != column) continue;
      const int j = target.observation;
      wanted[j] = static_cast<float>(target.offset + target.slope * value);
      distance +=
          ((logged.col(j).array() - wanted[j]) / spec.observations[j].deviation).abs().matrix();
    }
    std::iota(order.begin(), order.end(), 0);
    std::ranges::nth_element(order, order.begin() + nearest - 1, {},
                             [&](Eigen::Index row) { return distance[row]; });
    Matrix moved = logged(std::span(order).first(nearest), Eigen::placeholders::all);
    for (const auto& [j, target] : wanted) moved.col(j).setConstant(target);
    region.measure(moved, depth, outside);
    const bool inside = std::ranges::min(depth) == 0;
    if (inside && !open) spans.push_back({value, value});
    if (inside) spans.back()[1] = value;
    open = inside;
  }
  return spans;
}

}  // namespace

void check_goal(const FittedModels& models, const Part& learnable, Verdict& verdict) {
  if (models.settings.reward.empty()) return;
  const Region& region = *models.region;
  const Dataset& data = *models.task.logs;
  const Spec& spec = data.spec;
  const Reward reward = reward_from(models.settings.reward, spec);
  const Matrix logged =
      data.rows(thinned(Anchors(learnable, 1, 1), kDraws), Eigen::placeholders::all);
  Eigen::Index best = 0;
  float covered = resting_rewards(reward, spec, logged).maxCoeff(&best);
  const Matrix best_logged = logged.row(best);

  // Half of the draws move every observation within the logged box, widened by half on each side.
  // The rest move just one, since a box of many dimensions is all corners.
  Rng rng = Rng(models.settings.seed).fork("goal");
  Matrix drawn = best_logged.replicate(kDraws, 1);
  for (int i = 0; i < kDraws; ++i) {
    for (int j = 0; j < spec.observation_size(); ++j) {
      if (i % 2 == 0 && j != i / 2 % spec.observation_size()) continue;
      const Variable& variable = spec.observations[j];
      const double value = variable.low + (variable.high - variable.low) * rng.uniform(-0.5, 1.5);
      drawn(i, j) = static_cast<float>(variable.angle ? wrap_angle(value) : value);
    }
  }
  const Vector values = resting_rewards(reward, spec, drawn);
  std::vector<float> depth(kDraws);
  std::vector<std::uint8_t> outside(kDraws);
  region.measure(drawn.leftCols(spec.state_size()), depth, outside);
  for (int i = 0; i < kDraws; ++i) {
    bool within = outside[i] == 0;
    for (int j = 0; within && j < spec.observation_size(); ++j) {
      within = drawn(i, j) >= spec.observations[j].low && drawn(i, j) <= spec.observations[j].high;
    }
    if (within) covered = std::max(covered, values[i]);
  }
  const double gain = (values.maxCoeff(&best) - covered) / models.rewards.span;
  if (!(gain > kClearlyBetter)) return;

  // Name the observations that each account for a fair share of the gain.
  Matrix moved = best_logged.replicate(spec.observation_size(), 1);
  moved.diagonal() = drawn.row(best).head(spec.observation_size());
  const Vector gains =
      resting_rewards(reward, spec, moved).array() - resting_rewards(reward, spec, best_logged)[0];
  std::vector<std::string> places;
  for (int j = 0; j < gains.size(); ++j) {
    if (gains[j] < 0.2 * gains.maxCoeff() && gains.maxCoeff() > 0) continue;
    const Variable& variable = spec.observations[j];
    places.push_back(fmt::format("{} = {:.4g} (logged: {:.4g} to {:.4g})", variable.name,
                                 drawn(best, j), variable.low, variable.high));
  }
  verdict.add(
      Status::caution,
      fmt::format("The goal lies beyond the logs: the reward is higher near {} than anywhere "
                  "that they cover, so the policy will stop at the data's edge. Log the plant "
                  "nearer to the goal (`inlier step-test --setpoints` plans it), or move the goal.",
                  fmt::join(places, " and ")));
  // A cost always pulls beyond the logs. A target out there is a promise that cannot be kept.
  verdict.reasons.back().provisional = spec.targets.empty();
}

Json check_setpoints(const Task& task, const Region& region, const Part& learnable,
                     Verdict& verdict) {
  const Spec& spec = task.spec;
  const Matrix logged =
      task.logs->rows(thinned(Anchors(learnable, 1, 0), kDraws), Eigen::placeholders::all);
  Json covered = Json::object();
  for (int column = spec.measured_size(); column < spec.first_forecast(); ++column) {
    const Variable& setpoint = spec.column(column);
    if (std::ranges::count(spec.targets, column, &Target::source) == 0) {
      verdict.add(
          Status::caution,
          fmt::format("The reward does not ask for one observation to follow {}, so "
                      "whether the logs cover its range was not checked, and the policy may "
                      "leave an offset. Check the responses in the report.",
                      setpoint.name));
      continue;
    }
    const std::vector<Span> spans = covered_spans(spec, column, logged, region);
    covered[setpoint.name] = spans;
    std::vector<std::string> parts;
    parts.reserve(spans.size());
    for (const auto& [low, high] : spans)
      parts.push_back(fmt::format("{:.4g} to {:.4g}", low, high));
    const std::string range =
        fmt::format("{}'s range, {:.4g} to {:.4g}", setpoint.name, setpoint.low, setpoint.high);
    if (spans == std::vector<Span>{{setpoint.low, setpoint.high}}) {
      verdict.add(Status::ok, fmt::format("The logs cover all of {}.", range));
    } else if (spans.empty()) {
      verdict.add(Status::do_not_deploy,
                  fmt::format("The logs cover none of {}. Check its units, or log the plant there "
                              "(`inlier step-test --setpoints` plans it).",
                              range));
    } else {
      verdict.add(Status::caution,
                  fmt::format("Of {}, the logs cover {}. Elsewhere the policy will stop at the "
                              "data's edge. Log the plant there (`inlier step-test --setpoints` "
                              "plans it), or narrow the range.",
                              range, fmt::join(parts, " and ")));
    }
  }
  return covered;
}

}  // namespace inlier
