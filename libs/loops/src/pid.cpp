#include "inlier/loops/pid.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace inlier {
namespace {

using graph::Value;

constexpr int kNewest = PidPolicy::kWindow - 1;
constexpr float kNearlyAll = 0.999F;  // Of the way to a bound, which rounding may leave short.
constexpr double kLeastExponent = -30;

// Three digits, with no exponent for a large number.
std::string brief(double value) {
  return std::abs(value) < 999 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

// A column of `count` whole numbers, from `first` on.
Value counting(graph::Graph& graph, int first, int count) {
  std::vector<float> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = static_cast<float>(first + i);
  return graph.constant(std::move(numbers), count, 1);
}

Value sign(Value x) { return (x > 0.0) - (x < 0.0); }

}  // namespace

std::complex<double> PidLoop::feedback(std::complex<double> z) const {
  const double kept = memory(filter);
  return gain + integral * (z + 1.0) / (2.0 * (z - 1.0)) +
         derivative * (1 - kept) * (z - 1.0) / (z - kept);
}

void PidLoop::checkpoint(Checkpoint& keep) {
  keep("action", action);
  keep("target", target);
  keep("bias", bias);
  keep("gain", gain);
  keep("integral", integral);
  keep("derivative", derivative);
  keep("filter", filter);
  keep("setpoint_weight", setpoint_weight);
  // Not as bytes, which would hold the struct's padding.
  std::vector<std::array<double, 4>> plain;
  plain.reserve(feed_forward.size());
  for (const FeedForward& path : feed_forward)
    plain.push_back({1.0 * path.column, path.gain, path.lead, path.lag});
  keep("feed_forward", plain);
  feed_forward.clear();
  for (const auto& [column, size, lead, lag] : plain)
    feed_forward.push_back({static_cast<int>(column), size, lead, lag});
}

std::string duration_in_words(double steps, double interval) {
  return interval > 0 ? brief(steps * interval) + " s" : brief(steps) + " steps";
}

std::string in_words(const PidLoop& loop, const Spec& spec, double interval) {
  std::string text = "held at " + brief(loop.bias);
  if (loop.has_feedback()) {
    text = fmt::format("{}{}{} on {}", loop.gain != 0 ? "P" : "", loop.integral != 0 ? "I" : "",
                       loop.derivative != 0 ? "D" : "",
                       spec.observations[loop.target.observation].name);
    text += loop.gain != 0 ? ", gain " + brief(loop.gain)
                           : fmt::format(", integral gain {} a step", brief(loop.integral));
    if (loop.gain != 0 && loop.integral != 0)
      text += ", reset time " + duration_in_words(loop.gain / loop.integral, interval);
    if (loop.gain != 0 && loop.derivative != 0)
      text += ", derivative time " + duration_in_words(loop.derivative / loop.gain, interval);
    if (loop.target.slope != 0) text += ", set-point " + spec.column(loop.target.source).name;
  }
  for (const FeedForward& path : loop.feed_forward)
    text +=
        fmt::format(", feed-forward {} from {}", brief(path.gain), spec.column(path.column).name);
  return text;
}

PidPolicy::Law::Law(const Spec& spec, const PidLoop& loop)
    : target(loop.target), integral(loop.integral), at_means(loop.bias) {
  const auto add = [&](int column, double gain, double slope_gain, double filter) {
    const double memory = PidLoop::memory(std::min(filter, kLongestFilter));
    columns.push_back(column);
    means.push_back(static_cast<float>(spec.column(column).mean));
    gains.push_back(gain);
    slope_gains.push_back(slope_gain * (1 - memory));
    memories.push_back(memory);
  };
  // The trapezoidal rule counts half of the newest error.
  const double direct = loop.gain + loop.integral / 2;
  add(target.observation, -direct, -loop.derivative, loop.filter);
  at_means += direct * (target.offset - means.back());
  if (target.slope != 0) {
    add(target.source, target.slope * (direct - loop.gain * (1 - loop.setpoint_weight)), 0, 0);
    at_means += direct * target.slope * means.back();
  }
  for (const FeedForward& path : loop.feed_forward)
    add(path.column, path.gain, path.gain * (path.lead - path.lag), path.lag);
}

PidPolicy::PidPolicy(const Spec& spec, const std::vector<PidLoop>& loops)
    : inputs_(spec.state_size()), scale_(spec), rows_(kWindow, spec.width()) {
  for (const PidLoop& loop : loops) {
    laws_.emplace_back(spec, loop);
    resting_.push_back(static_cast<float>(spec.actions[loop.action].mean));
  }
}

void PidPolicy::act(const History& history, Rows actions) {
  for (int lane = 0; lane < history.lanes(); ++lane) {
    history.recall(lane, std::span(rows_.data(), rows_.size()));
    for (int j = 0; j < actions.cols(); ++j)
      actions(lane, j) =
          std::clamp(static_cast<float>(action_of(j)), scale_.low[j], scale_.high[j]);
  }
}

double PidPolicy::action_of(int j) const {
  const Law& law = laws_[j];
  const auto applied = rows_.col(inputs_ + j);
  const auto direct_at = [&](int row) {
    double sum = law.at_means;
    for (std::size_t term = 0; term < law.columns.size(); ++term) {
      const auto values = rows_.col(law.columns[term]);
      sum += law.gains[term] * (values[row] - law.means[term]);
      double weight = law.slope_gains[term];
      for (int i = row; i > 0 && weight != 0; --i) {
        sum += weight * (values[i] - values[i - 1]);
        weight *= law.memories[term];
      }
    }
    return sum;
  };
  const bool was_reset = applied[kNewest - 1] == resting_[j] &&
                         rows_.row(kNewest).head(inputs_) == rows_.row(kNewest - 1).head(inputs_);
  if (law.integral == 0 || was_reset) return direct_at(kNewest);

  // Which way the action was stopped in a row; 0 where it was free.
  const auto stopped = [&](int row) {
    const float away = applied[row] - scale_.centre[j];
    if (std::abs(away) >= kNearlyAll * scale_.reach[j]) return away;
    const float move = row > 0 ? applied[row] - applied[row - 1] : 0;
    return std::abs(move) >= kNearlyAll * scale_.most_change[j] ? move : 0;
  };
  int anchor = kNewest - 1;
  while (anchor >= 0 && stopped(anchor) != 0) --anchor;
  if (anchor < 0) anchor = kNewest - 1;
  double action = applied[anchor] + direct_at(kNewest) - direct_at(anchor);
  for (int row = anchor; row < kNewest; ++row) {
    const double added =
        law.integral * (law.target.in(row_span(rows_, row)) - rows_(row, law.target.observation));
    if (row == anchor || added * stopped(row) < 0) action += added;
  }
  return action;
}

Value PidPolicy::describe(Value rows) const {
  std::vector<Value> actions;
  actions.reserve(laws_.size());
  for (int j = 0; j < std::ssize(laws_); ++j) actions.push_back(describe(rows, j));
  return clamp(beside(actions), scale_.low, scale_.high);
}

Value PidPolicy::describe(Value rows, int j) const {
  const Law& law = laws_[j];
  graph::Graph& graph = rows.graph();
  const Value values = rows.columns(law.columns);
  const Value changes = values.middle_rows(1, kNewest) - values.middle_rows(0, kNewest);
  const Value older = counting(graph, 0, kNewest);
  std::vector<double> decays;
  decays.reserve(law.memories.size());
  for (const double memory : law.memories)
    decays.push_back(std::max(std::log(memory), kLeastExponent));
  const auto slopes_at = [&](const graph::Operand& row) {
    const Value age = row - older - 1.0;
    const Value weights = exp(clamp(age * decays, kLeastExponent, 0.0)) * (age >= 0.0);
    return sum(weights * changes * law.slope_gains);
  };
  const Value slopes = slopes_at(kNewest);
  const Value direct = sum((values.row(kNewest) - law.means) * law.gains) + slopes + law.at_means;
  if (law.integral == 0) return direct;

  const Value past = rows.middle_rows(0, kNewest);
  const Value applied = past.col(inputs_ + j);
  const Value away = applied - scale_.centre[j];
  const Value move =
      applied - graph::stacked({applied.row(0), applied.middle_rows(0, kNewest - 1)});
  const Value stopped = where(abs(away) >= kNearlyAll * scale_.reach[j], sign(away),
                              (abs(move) >= kNearlyAll * scale_.most_change[j]) * sign(move));
  const Value free_rows = row_max((!stopped * (older + 1.0)).flat());
  const Value anchor = where(free_rows, free_rows - 1.0, kNewest - 1);
  const Value is_anchor = equal(older, anchor);
  const Value added = (past.col(law.target.source) * law.target.slope + law.target.offset -
                       past.col(law.target.observation)) *
                      law.integral;
  const Value counts = is_anchor || ((older > anchor) && (added * stopped < 0.0));
  const Value since =
      values.row(kNewest) - matmul(is_anchor.flat(), values.middle_rows(0, kNewest));
  const Value continued = sum(is_anchor * applied) + (sum(since * law.gains) + slopes -
                                                      slopes_at(anchor) + sum(counts * added));
  const Value was_reset =
      equal(applied.row(kNewest - 1), resting_[j]) &&
      all(equal(rows.block(kNewest, 0, 1, inputs_), rows.block(kNewest - 1, 0, 1, inputs_)));
  return where(was_reset, direct, continued);
}

}  // namespace inlier
