#include "inlier/core/history.hpp"

#include <algorithm>

#include "inlier/core/actuator.hpp"

namespace inlier {

History::History(const Spec& spec, int lanes, int window)
    : window_(window),
      state_size_(spec.state_size()),
      width_(spec.width()),
      rows_(Matrix::Zero(lanes, window * spec.width())),
      known_(lanes, 1) {
  for (const Variable& variable : spec.actions) {
    resting_action_.push_back(static_cast<float>(variable.resting()));
    actuators_.push_back(variable.is_discrete() ? std::make_shared<Actuator>(variable) : nullptr);
    max_change_.push_back(static_cast<float>(variable.max_change));
  }
}

void History::start(int lane, ConstRows rows, int known) {
  for (int back = 0; back < window_; ++back) {
    rows_.row(lane).segment((window_ - 1 - back) * width_, width_) =
        rows.row(std::max<Eigen::Index>(rows.rows() - 1 - back, 0));
  }
  known_[lane] = std::min(known, window_);
}

void History::start(int lane, std::span<const float> state) {
  float* out = &rows_(lane, 0);
  for (int slot = 0; slot < window_; ++slot) {
    out = std::ranges::copy(state, out).out;
    out = std::ranges::copy(resting_action_, out).out;
  }
  known_[lane] = 1;
}

std::span<float> History::rewrite(int lane, int known) {
  known_[lane] = std::min(known, window_);
  return row_span(rows_, lane);
}

void History::choose(ConstRows actions) {
  rows_.rightCols(width_ - state_size_) = actions;
  for (int j = 0; j < actions.cols(); ++j) {
    const Eigen::Index column = rows_.cols() - actions.cols() + j;
    if (const Actuator* actuator = actuators_[j].get()) {
      std::vector<float> before(std::max(std::min(actuator->memory(), window_ - 1), 1));
      for (int lane = 0; lane < lanes(); ++lane) {
        recall_action(lane, j, before);
        rows_(lane, column) = actuator->command(actions(lane, j), before);
      }
      continue;
    }
    if (window_ == 1 || max_change_[j] == 0) continue;
    const auto before = rows_.col(column - width_).array();
    rows_.col(column) =
        actions.col(j).array().max(before - max_change_[j]).min(before + max_change_[j]);
  }
}

void History::push(ConstRows states) {
  for (int lane = 0; lane < lanes(); ++lane) {
    const std::span<float> rows = row_span(rows_, lane);
    std::shift_left(rows.begin(), rows.end(), width_);
    std::ranges::copy(row_span(states, lane), rows.last(width_).begin());
    known_[lane] = std::min(known_[lane] + 1, window_);
  }
}

void History::recall(int lane, std::span<float> out) const {
  const int wanted = static_cast<int>(out.size()) / width_;
  const int real = std::min(wanted, known_[lane]);
  auto at = out.begin();
  for (int slot = real; slot < wanted; ++slot) {
    at = std::ranges::copy(state(lane, real - 1), at).out;
    at = std::ranges::copy(resting_action_, at).out;
  }
  std::ranges::copy(row_span(rows_, lane).last(real * width_), at);
}

void History::recall_action(int lane, int action, std::span<float> out) const {
  for (int back = 1; back <= std::ssize(out); ++back) {
    out[out.size() - back] =
        back < known_[lane] ? this->action(lane, back)[action] : resting_action_[action];
  }
}

void History::checkpoint(Checkpoint& keep) {
  keep("rows", rows_);
  keep("known", known_);
}

}  // namespace inlier
