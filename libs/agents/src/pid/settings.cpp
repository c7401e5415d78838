#include "settings.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr double kFactorStep = 0.3;  // In a gain's logarithm.
constexpr double kTimeStep = 0.3;    // Of a loop's pace.
constexpr double kLevelStep = 0.3;   // Deviations.
constexpr double kDerivativeOverFilter = 4;

double rounded(double value) {
  if (value == 0) return 0;
  const double scale = std::pow(10, 2 - std::floor(std::log10(std::abs(value))));
  return std::round(value * scale) / scale;
}

}  // namespace

PidSettings::PidSettings(const Spec& spec, FirstGuess guess, const Pid::Options& options)
    : spec_(spec), guess_(std::move(guess)) {
  for (PidLoop& loop : guess_.loops) {
    const int j = loop.action;
    if (!options.feed_forward) loop.feed_forward.clear();
    if (loop.has_feedback()) {
      add(Kind::gain, j);
      add(Kind::integral, j);
      if (options.derivative) parts_.push_back({{add(Kind::derivative, j), 0}});
      if (loop.target.slope != 0) parts_.push_back({{add(Kind::weight, j), 0}});
      const bool has_target =
          std::ranges::count(spec.targets, loop.target.observation, &Target::observation) > 0;
      if (!has_target) add(Kind::level, j);
    } else {
      add(Kind::bias, j);
    }
    for (int path = 0; path < std::ssize(loop.feed_forward); ++path) {
      const int gain = add(Kind::fed_gain, j, path);
      parts_.push_back({{gain, -loop.feed_forward[path].gain / fed_gain_step(axes_[gain])}});
      const int lead = add(Kind::lead, j, path);
      parts_.push_back({{lead, 0}, {add(Kind::lag, j, path), 0}});
    }
  }
}

int PidSettings::add(Kind kind, int loop, int path) {
  axes_.push_back({kind, loop, path});
  return size() - 1;
}

double PidSettings::fed_gain_step(const Axis& axis) const {
  const FeedForward& path = guess_.loops[axis.loop].feed_forward[axis.path];
  return 0.1 * spec_.actions[axis.loop].deviation / spec_.column(path.column).deviation;
}

std::vector<PidLoop> PidSettings::at(const Eigen::VectorXd& point) const {
  std::vector<PidLoop> loops = guess_.loops;
  for (int i = 0; i < size(); ++i) {
    const Axis& axis = axes_[i];
    PidLoop& loop = loops[axis.loop];
    // Reflected at 0, so that the search meets no plateau.
    const double time =
        std::round(100 * kTimeStep * guess_.paces[axis.loop] * std::abs(point[i])) / 100;
    switch (axis.kind) {
      case Kind::gain:
        loop.gain = rounded(loop.gain * std::exp(kFactorStep * point[i]));
        break;
      case Kind::integral:
        loop.integral = rounded(loop.integral * std::exp(kFactorStep * point[i]));
        break;
      case Kind::derivative:
        loop.derivative = rounded(loop.gain * time);
        loop.filter = rounded(std::min(time / kDerivativeOverFilter, PidPolicy::kLongestFilter));
        break;
      case Kind::weight:
        loop.setpoint_weight = rounded(1 - std::abs(std::remainder(0.2 * point[i], 2)));
        break;
      case Kind::level:
        loop.target.offset +=
            kLevelStep * spec_.column(loop.target.observation).deviation * point[i];
        break;
      case Kind::bias:
        loop.bias += kLevelStep * spec_.actions[axis.loop].deviation * point[i];
        break;
      case Kind::fed_gain: {
        double& gain = loop.feed_forward[axis.path].gain;
        const double step = fed_gain_step(axis);
        gain += step * point[i];
        gain = std::abs(gain) < 1e-6 * step ? 0 : rounded(gain);
        break;
      }
      case Kind::lead:
        loop.feed_forward[axis.path].lead = rounded(time);
        break;
      case Kind::lag:
        loop.feed_forward[axis.path].lag = rounded(std::min(time, PidPolicy::kLongestFilter));
        break;
    }
  }
  for (PidLoop& loop : loops)
    std::erase_if(loop.feed_forward, [](const FeedForward& path) { return path.gain == 0; });
  return loops;
}

Eigen::VectorXd PidSettings::like(std::span<const PidLoop> loops) const {
  Eigen::VectorXd point = Eigen::VectorXd::Zero(size());
  for (int i = 0; i < size(); ++i) {
    const PidLoop& first = guess_.loops[axes_[i].loop];
    const auto other = std::ranges::find(loops, first.action, &PidLoop::action);
    if (other == loops.end() || other->target.observation != first.target.observation) continue;
    const double ratio = axes_[i].kind == Kind::gain       ? other->gain / first.gain
                         : axes_[i].kind == Kind::integral ? other->integral / first.integral
                                                           : 1;
    if (ratio > 0) point[i] = std::log(ratio) / kFactorStep;
  }
  return point;
}

Eigen::VectorXd PidSettings::without(int part, Eigen::VectorXd point) const {
  for (const auto& [axis, off] : parts_[part]) point[axis] = off;
  return point;
}

}  // namespace inlier
