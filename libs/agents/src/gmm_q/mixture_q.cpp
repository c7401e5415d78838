#include "inlier/agents/mixture_q.hpp"

#include <fmt/format.h>

#include <numbers>

#include "inlier/density/mixture_script.hpp"

namespace inlier {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kMaxCombinations = 64;

// In ranges from the centre. It keeps any finite state finite once it is scaled.
constexpr double kFarthest = 10;

constexpr const char* kAct = R"(
def policy_act(self, states: Tensor, actions: Tensor) -> Tensor:
    state = states[:, -1].double() - self.policy_centres
    state = state - self.policy_turns * torch.floor(state / {turn} + 0.5)
    state = (state * self.policy_scales).clamp(-{farthest:.1f}, {farthest:.1f}).float()
    lanes = state.size(0)
    count = self.policy_groups.size(1)
    repeated = state.unsqueeze(1).expand(lanes, count, state.size(1))
    action = state.new_zeros([lanes, self.policy_groups.size(2)])
    for group in self.policy_groups.unbind(0):
        points = torch.cat([repeated, action.unsqueeze(1) + group], 2)
        values = self.policy_value(points.flatten(0, 1)).view(lanes, count)
        action = action + group.index_select(0, values.argmax(1))
    share = action.double() + 0.5
    return ((1.0 - share) * self.policy_lows + share * self.policy_highs).float()
)";

// Every combination of levels for `count` of the actions, from `first` on.
Matrix combinations(int actions, int first, int count, int levels) {
  Matrix grid = Matrix::Zero(std::lround(std::pow(levels, count)), actions);
  for (int row = 0; row < grid.rows(); ++row) {
    for (int j = first, digits = row; j < first + count; ++j, digits /= levels) {
      grid(row, j) = static_cast<float>(digits % levels / (levels - 1.0) - 0.5);
    }
  }
  return grid;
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

  const int actions = spec.action_size();
  int together = 1;
  while (std::pow(levels, together + 1) <= kMaxCombinations) ++together;
  for (int first = 0; first < actions; first += together) {
    groups_.push_back(combinations(actions, first, std::min(together, actions - first), levels));
  }
  candidates_.resizeLike(groups_.at(0));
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

Script MixtureQ::script() const {
  Script script = conditional_mean_script(mixture_, "policy_value");
  script.source += fmt::format(kAct, fmt::arg("turn", kTurn), fmt::arg("farthest", kFarthest));

  std::vector<double> turns(state_.size());
  for (std::size_t j = 0; j < turns.size(); ++j) turns[j] = mixture_.periods()[j] > 0 ? kTurn : 0;
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Variable& bounds : spec_.actions) {
    lows.push_back(bounds.low);
    highs.push_back(bounds.high);
  }
  // A smaller last group repeats its rows, so that all fit in one tensor.
  std::vector<float> groups;
  for (const Matrix& group : groups_) {
    for (Eigen::Index i = 0; i < candidates_.size(); ++i) {
      groups.push_back(group.data()[i % group.size()]);
    }
  }
  auto& tensors = script.data.tensors;
  tensors["policy_centres"] = Tensor::of(centres_);
  tensors["policy_scales"] = Tensor::of(scales_);
  tensors["policy_turns"] = Tensor::of(turns);
  tensors["policy_lows"] = Tensor::of(lows);
  tensors["policy_highs"] = Tensor::of(highs);
  tensors["policy_groups"] =
      Tensor::of(groups, {std::ssize(groups_), candidates_.rows(), candidates_.cols()});
  return script;
}

}  // namespace inlier
