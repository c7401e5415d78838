#include "inlier/agents/choices.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "inlier/train/experience.hpp"

namespace inlier {
namespace {

using graph::Value;

constexpr int kMostOptionsTogether = 32;
constexpr int kRestFeatures = 3;

bool rests(const Actuator& actuator) { return actuator.memory() > 1; }

Features usual_features(Problem problem) {
  // A bounded move starts from the last action.
  problem.window = std::max(problem.window, std::min(problem.spec.least_window(), 2));
  return features_for(problem);
}

}  // namespace

Choices::Choices(const Problem& problem)
    : state_size_(problem.spec.state_size()),
      usual_(usual_features(problem)),
      window_(std::max(usual_.window(), problem.spec.least_window())) {
  for (int j = 0; j < problem.spec.action_size(); ++j) {
    const Variable& action = problem.spec.actions[j];
    for (const auto& [low, high] :
         action.is_discrete() ? action.bands : std::vector<Band>{{action.low, action.high}}) {
      if (low == high && action.is_discrete()) continue;
      amounts_.push_back(
          {j, static_cast<float>(std::midpoint(low, high)), static_cast<float>((high - low) / 2)});
    }
    if (!action.is_discrete()) continue;
    Switch& added = switches_.emplace_back(j, Actuator(action));
    if (groups_.empty()) {
      groups_.emplace_back();
    } else if (groups_.back().count * added.actuator.bands() > kMostOptionsTogether) {
      groups_.push_back({groups_.back().first + groups_.back().count});
    }
    added.group = static_cast<int>(groups_.size()) - 1;
    added.stride = groups_.back().count;
    groups_.back().count *= added.actuator.bands();
  }
  list_options(problem.spec.action_size());
}

void Choices::list_options(int actions) {
  const int count = groups_.at(groups_.size() - 1).first + groups_.back().count;
  levels_ = varies_ = Matrix::Zero(count, actions);
  conflicts_.setZero(kRestFeatures * std::ranges::count_if(switches_, rests, &Switch::actuator),
                     count);
  int feature = 0;
  for (const Switch& one : switches_) {
    const Group& group = groups_[one.group];
    for (int option = group.first; option < group.first + group.count; ++option) {
      const int band = one.band_in(group, option);
      if (one.actuator.low(band) < one.actuator.high(band)) {
        varies_(option, one.action) = 1;
      } else {
        levels_(option, one.action) = one.actuator.low(band);
      }
      if (rests(one.actuator))
        conflicts_(feature + (band == one.actuator.off_band() ? 0 : 1), option) = 1;
    }
    feature += rests(one.actuator) ? kRestFeatures : 0;
  }
  // Any option of the first group gives a continuous action its amount.
  for (const Amount& amount : amounts_) {
    if (std::ranges::count(switches_, amount.action, &Switch::action) == 0)
      varies_.col(amount.action).head(groups_.front().count).setOnes();
  }
}

void Choices::encode(const History& history, Rows out) {
  usual_.encode(history, out.leftCols(usual_.size()));
  int feature = usual_.size();
  for (const Switch& one : switches_) {
    if (!rests(one.actuator)) continue;
    std::vector<float> before(one.actuator.memory());
    for (int lane = 0; lane < history.lanes(); ++lane) {
      history.recall_action(lane, one.action, before);
      const auto [stays_on, stays_off] = one.actuator.rest(before);
      float run = 0;
      for (const float value : before) run += one.actuator.running(value);
      out.row(lane).segment(feature, kRestFeatures) << stays_on, stays_off,
          run / static_cast<float>(before.size());
    }
    feature += kRestFeatures;
  }
}

bool Choices::forbids(std::span<const float> features, int option) const {
  const std::span<const float> own = features.subspan(usual_.size());
  for (int i = 0; i < conflicts_.rows(); ++i) {
    if (conflicts_(i, option) * own[i] != 0) return true;
  }
  return false;
}

void Choices::to_plant(std::span<const float> choice, std::span<float> command) const {
  std::ranges::fill(command, 0);
  for (const float chosen : choice.subspan(amounts_.size())) {
    const auto option = static_cast<int>(chosen);
    for (int j = 0; j < levels_.cols(); ++j) command[j] += levels_(option, j);
    for (int i = 0; i < amounts(); ++i) {
      const auto& [action, centre, reach] = amounts_[i];
      command[action] += varies_(option, action) * (centre + reach * choice[i]);
    }
  }
}

void Choices::from_plant(std::span<const float> command, std::span<float> choice) const {
  const std::span<float> chosen = choice.subspan(amounts_.size());
  std::ranges::transform(groups_, chosen.begin(), &Group::first);
  for (const Switch& one : switches_)
    chosen[one.group] +=
        static_cast<float>(one.stride * one.actuator.nearest_band(command[one.action]));
  for (int i = 0; i < amounts(); ++i) {
    const auto& [action, centre, reach] = amounts_[i];
    const auto uses = [&](float option) { return varies_(static_cast<int>(option), action) != 0; };
    const float unit = reach > 0 ? std::clamp((command[action] - centre) / reach, -1.0F, 1.0F) : 0;
    choice[i] = std::ranges::any_of(chosen, uses) ? unit : NAN;
  }
}

Value Choices::describe_features(Value rows) const {
  rows.graph().add_weights(usual_.weights());
  std::vector parts = {Features::describe(
      rows.middle_rows(window_ - usual_.window(), usual_.window()), state_size_)};
  for (const Switch& one : switches_) {
    if (!rests(one.actuator)) continue;
    const int memory = one.actuator.memory();
    const Value before =
        rows.block(window_ - 1 - memory, state_size_ + one.action, memory, 1).flat();
    const auto [stays_on, stays_off] = one.actuator.rest(before);
    parts.insert(parts.end(), {stays_on, stays_off, sum(one.actuator.running(before)) / memory});
  }
  return beside(parts);
}

Value Choices::describe_best(Value features, Value scores, std::optional<Value> amounts) const {
  graph::Graph& graph = features.graph();
  if (const auto count = static_cast<int>(conflicts_.rows()); count > 0) {
    scores = where(matmul(features.middle_cols(usual_.size(), count), graph.constant(conflicts_)),
                   std::numeric_limits<float>::lowest(), scores);
  }
  std::vector<Value> flags;
  for (const auto& [first, count] : groups_) {
    std::vector<float> ranks(count);
    std::iota(ranks.rbegin(), ranks.rend(), 1.0F);
    const Value own = scores.middle_cols(first, count);
    const Value rank = where(equal(own, row_max(own)), ranks, 0.0);
    // Where a score is no number, no option has a rank, and the command is no number either.
    const Value top = row_max(rank);
    flags.push_back(equal(rank, top) / min(top, 1.0));
  }
  const Value chosen = beside(flags);
  const Value levels = matmul(chosen, graph.constant(levels_));
  if (!amounts) return levels;
  Matrix reaches = Matrix::Zero(std::ssize(amounts_), levels_.cols());
  std::vector<float> centres(levels_.cols());
  for (int i = 0; i < reaches.rows(); ++i) {
    reaches(i, amounts_[i].action) = amounts_[i].reach;
    centres[amounts_[i].action] = amounts_[i].centre;
  }
  return levels + matmul(chosen, graph.constant(varies_)) *
                      (matmul(*amounts, graph.constant(reaches)) + centres);
}

}  // namespace inlier
