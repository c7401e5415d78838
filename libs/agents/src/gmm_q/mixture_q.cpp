#include "inlier/agents/mixture_q.hpp"

#include <numbers>
#include <numeric>

#include "inlier/density/mixture_graph.hpp"

namespace inlier {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kMaxCombinations = 64;

// In ranges from the centre. It keeps any finite state finite once it is scaled.
constexpr double kFarthest = 10;

// The scaled values at which an action is tried: each level, and `levels` across each range.
std::vector<float> tried_values(const Variable& action, int levels) {
  const double range = action.high - action.low;
  std::vector<Band> shares = {{0, 1}};
  if (action.is_discrete() && range > 0) shares = action.bands;
  std::vector<float> values;
  for (auto [low, high] : shares) {
    if (action.is_discrete() && range > 0) {
      low = (low - action.low) / range;
      high = (high - action.low) / range;
    }
    for (int i = 0; i < (low < high ? levels : 1); ++i)
      values.push_back(static_cast<float>(low + (high - low) * i / (levels - 1.0) - 0.5));
  }
  return values;
}

// Every combination of values, for as many actions at a time as keeps those few.
std::vector<Matrix> combinations(const Spec& spec, int levels) {
  std::vector<Matrix> groups;
  for (int j = 0; j < spec.action_size(); ++j) {
    const std::vector<float> values = tried_values(spec.actions[j], levels);
    if (groups.empty() || groups.back().rows() * std::ssize(values) > kMaxCombinations)
      groups.emplace_back(Matrix::Zero(1, spec.action_size()));
    const Eigen::Index before = groups.back().rows();
    Matrix grid = groups.back().replicate(std::ssize(values), 1);
    for (Eigen::Index row = 0; row < grid.rows(); ++row) grid(row, j) = values[row / before];
    groups.back() = std::move(grid);
  }
  return groups;
}

}  // namespace

MixtureQ::MixtureQ(const Spec& spec, std::vector<double> floors, int levels, int window)
    : spec_(spec), window_(window), state_(spec.state_size()), action_(spec.action_size()) {
  std::vector<double> periods(floors.size());
  for (int j = 0; j < spec.state_size(); ++j) {
    const Variable& variable = spec.column(j);
    centres_.push_back((variable.low + variable.high) / 2);
    scales_.push_back(variable.high > variable.low ? 1 / (variable.high - variable.low) : 1);
    if (variable.angle) periods[j] = kTurn * scales_[j];
  }
  mixture_ = Mixture(std::move(floors), std::move(periods));

  groups_ = combinations(spec, levels);
  candidates_.resizeLike(
      *std::ranges::max_element(groups_, {}, [](const Matrix& group) { return group.rows(); }));
  values_.resize(candidates_.rows());
}

void MixtureQ::scale_state(std::span<const float> state, std::span<float> scaled) const {
  for (std::size_t j = 0; j < state.size(); ++j) {
    double offset = state[j] - centres_[j];
    if (mixture_.periods()[j] > 0) offset = wrap_angle(offset);
    scaled[j] = static_cast<float>(std::clamp(offset * scales_[j], -kFarthest, kFarthest));
  }
}

void MixtureQ::scale_action(std::span<const float> action, std::span<float> scaled) const {
  for (std::size_t j = 0; j < action.size(); ++j) {
    const Variable& bounds = spec_.actions[j];
    if (bounds.high > bounds.low)
      scaled[j] = static_cast<float>((action[j] - bounds.low) / (bounds.high - bounds.low) - 0.5);
  }
}

void MixtureQ::unscale_action(std::span<const float> scaled, std::span<float> action) const {
  for (std::size_t j = 0; j < scaled.size(); ++j) {
    const Variable& bounds = spec_.actions[j];
    action[j] = static_cast<float>(std::lerp(bounds.low, bounds.high, scaled[j] + 0.5));
  }
}

std::span<const Conditional> MixtureQ::try_group(std::span<const float> state,
                                                 std::span<const float> action,
                                                 const Matrix& group) {
  for (Eigen::Index row = 0; row < group.rows(); ++row) {
    for (Eigen::Index j = 0; j < group.cols(); ++j) candidates_(row, j) = action[j] + group(row, j);
  }
  const auto values = std::span(values_).first(group.rows());
  mixture_.condition(state, std::span(candidates_.data(), group.size()), values);
  return values;
}

double MixtureQ::value(std::span<const float> state) {
  return maximise(state, action_, [](const Conditional& q) { return q.mean; });
}

void MixtureQ::act(const History& history, Rows actions) {
  for (int lane = 0; lane < history.lanes(); ++lane) {
    scale_state(history.state(lane), state_);
    value(state_);
    unscale_action(action_, row_span(actions, lane));
  }
}

graph::Value MixtureQ::describe(graph::Value rows) const {
  std::vector<double> turns(state_.size());
  for (std::size_t j = 0; j < turns.size(); ++j) turns[j] = mixture_.periods()[j] > 0 ? kTurn : 0;
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Variable& bounds : spec_.actions) {
    lows.push_back(bounds.low);
    highs.push_back(bounds.high);
  }
  // A smaller group repeats its rows, so that all fit in one tensor.
  std::vector<float> groups;
  for (const Matrix& group : groups_) {
    for (Eigen::Index i = 0; i < candidates_.size(); ++i) {
      groups.push_back(group.data()[i % group.size()]);
    }
  }
  Archive weights = conditional_mean_weights(mixture_, "policy_value");
  auto& tensors = weights.tensors;
  tensors["policy_centres"] = Tensor::of(centres_);
  tensors["policy_scales"] = Tensor::of(scales_);
  tensors["policy_turns"] = Tensor::of(turns);
  tensors["policy_lows"] = Tensor::of(lows);
  tensors["policy_highs"] = Tensor::of(highs);
  tensors["policy_groups"] =
      Tensor::of(groups, {std::ssize(groups_), candidates_.rows(), candidates_.cols()});
  rows.graph().add_weights(weights);
  return describe_trained(rows);
}

graph::Value MixtureQ::describe_trained(graph::Value rows) {
  using graph::Value;
  graph::Graph& graph = rows.graph();
  const Value centres = graph.weight("policy_centres");
  const Value offsets = wrapped(rows.block(rows.rows() - 1, 0, 1, centres.cols()) - centres,
                                graph.numbers("policy_turns"));
  const Value state = clamp(offsets * graph.weight("policy_scales"), -kFarthest, kFarthest);
  const Value groups = graph.weight("policy_groups");
  const auto count = static_cast<int>(graph.weights().tensor("policy_groups").shape.at(1));
  std::vector<float> ranks(count);
  std::iota(ranks.rbegin(), ranks.rend(), 1.0F);
  Value action = graph.filled(0, 1, groups.cols());
  for (int first = 0; first < groups.rows(); first += count) {
    const Value candidates = action + groups.middle_rows(first, count);
    const Value values = describe_conditional_mean(state, candidates, "policy_value").flat();
    // The first of the best, as maximise() takes.
    const Value rank = where(equal(values, row_max(values)), ranks, 0.0);
    // Where no value is a number, no candidate has a rank, and this is no number either.
    const Value top = row_max(rank);
    action = matmul(equal(rank, top) * (1.0 / min(top, 1.0)), candidates);
  }
  const Value share = action + 0.5;
  const Value from_low = (1.0 - share) * graph.weight("policy_lows");
  return from_low + share * graph.weight("policy_highs");
}

}  // namespace inlier
