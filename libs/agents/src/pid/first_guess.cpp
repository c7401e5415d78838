#include "first_guess.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <numbers>

namespace inlier {
namespace {

using Complex = std::complex<double>;
using Eigen::MatrixXd;

constexpr double kCautiousSensitivity = 1.5;
constexpr double kHorizon = 100;

// [n, width]: step responses, averaged over about kHorizon steps, in standard deviations. Unlike a
// steady gain, that is finite for an integrator.
MatrixXd slow_gains(const Spec& spec, std::span<const LinearPlant> plants) {
  MatrixXd gains = MatrixXd::Zero(spec.observation_size(), spec.width());
  for (const LinearPlant& plant : plants)
    gains += plant.at(1 + 1 / kHorizon).real() / static_cast<double>(plants.size());
  for (int y = 0; y < gains.rows(); ++y) {
    for (int j = 0; j < gains.cols(); ++j)
      gains(y, j) *= spec.column(j).deviation / spec.column(y).deviation;
  }
  return gains;
}

MatrixXd pseudo_inverse(const MatrixXd& matrix) {
  MatrixXd gram = matrix.transpose().lazyProduct(matrix);
  gram.diagonal().array() += 1e-9 * gram.trace() + 1e-100;
  return gram.partialPivLu().solve(matrix.transpose());
}

// What may be controlled: the reward's targets, or else whatever can be held at a level.
std::vector<Target> wanted_targets(const Spec& spec, std::span<const PidLoop> today) {
  std::vector<Target> targets = spec.targets;
  for (int y = 0; spec.targets.empty() && today.empty() && y < spec.observation_size(); ++y) {
    if (!spec.observations[y].angle) targets.push_back({y, 0, 0, spec.observations[y].mean});
  }
  return targets;
}

// Bristol's rule: pair where the relative gain is positive and nearest to 1.
std::vector<std::optional<Target>> pair_loops(const Spec& spec, const MatrixXd& gains,
                                              std::span<const PidLoop> today) {
  std::vector<Target> targets = wanted_targets(spec, today);
  std::vector<std::optional<Target>> paired(spec.action_size());
  // A loop that holds something else, such as a level, is needed all the same, if it can be spared.
  auto spare = spec.action_size() - std::ssize(targets);
  for (const PidLoop& loop : today) {
    if (std::ranges::count(targets, loop.target.observation, &Target::observation) == 0 &&
        spare-- > 0)
      paired[loop.action] = loop.target;
  }
  MatrixXd open = MatrixXd::Zero(std::ssize(targets), spec.action_size());
  for (int i = 0; i < open.rows(); ++i) {
    for (int j = 0; j < open.cols(); ++j) {
      if (!paired[j] && spec.actions[j].high > spec.actions[j].low)
        open(i, j) = gains(targets[i].observation, spec.state_size() + j);
    }
  }
  while (open.size() > 0) {
    const Eigen::ArrayXXd relative = open.array() * pseudo_inverse(open).transpose().array();
    int target = 0;
    int action = 0;
    const double nearness =
        (relative > 0).select(relative.min(relative.inverse()), 0).maxCoeff(&target, &action);
    if (!(nearness > 0)) break;
    paired[action] = targets[target];
    open.row(target).setZero();
    open.col(action).setZero();
  }
  return paired;
}

// The PI settings with the most integral action that are cautious, among those that cross over
// before the loop lags by too much. Returns the loop's pace.
double set_gains(PidLoop& loop, double direction, const FrequencyResponses& responses) {
  constexpr double kMostLag = 0.85 * std::numbers::pi;
  const std::vector<Complex> plant = responses.mean(loop.target.observation, loop.action);
  const std::vector<double>& frequencies = responses.frequencies();
  double pace = 1;
  double least_peak = HUGE_VAL;
  double lag = 0;
  PidLoop tried = loop;
  for (std::size_t i = 1; i < plant.size(); ++i) {
    // Far below the horizon, a model may have any phase.
    const bool is_slow = frequencies[i] * kHorizon < 0.5;
    lag = is_slow ? -std::arg(direction * plant[i]) : lag - std::arg(plant[i] / plant[i - 1]);
    if (!is_slow && lag > kMostLag) break;
    for (const double reset : {0.3, 1.0, 2.0, 4.0}) {
      if (lag + std::atan(1 / reset) > kMostLag) continue;
      tried.gain = direction / std::abs(plant[i]) / std::hypot(1, 1 / reset);
      tried.integral = tried.gain * frequencies[i] / reset;
      const double peak = std::max(kCautiousSensitivity,
                                   responses.margins(std::span(&tried, 1))[0].peak_sensitivity);
      if (peak > least_peak ||
          (peak == least_peak && std::abs(tried.integral) <= std::abs(loop.integral)))
        continue;
      loop = tried;
      least_peak = peak;
      pace = 0.3 / frequencies[i];
    }
  }
  return std::clamp(pace, 1.0, kHorizon);
}

// What cancels each disturbance's slow effect on the controlled observations.
void add_feed_forward(std::vector<PidLoop>& loops, const Spec& spec, const MatrixXd& gains) {
  MatrixXd from_actions = MatrixXd::Zero(std::ssize(loops), std::ssize(loops));
  for (const PidLoop& row : loops) {
    for (const PidLoop& by : loops) {
      if (row.has_feedback() && by.has_feedback())
        from_actions(row.action, by.action) =
            gains(row.target.observation, spec.state_size() + by.action);
    }
  }
  const MatrixXd inverse = pseudo_inverse(from_actions);
  for (int column = spec.observation_size(); column < spec.measured_size(); ++column) {
    for (PidLoop& loop : loops) {
      double gain = 0;
      for (const PidLoop& row : loops)
        gain -= inverse(loop.action, row.action) * gains(row.target.observation, column);
      loop.feed_forward.push_back(
          {column, gain * spec.actions[loop.action].deviation / spec.column(column).deviation});
    }
  }
}

}  // namespace

double peak_sensitivity(std::span<const PidLoop> loops, const FrequencyResponses& responses) {
  double peak = 0;
  for (const Margins& margins : responses.margins(loops))
    peak = std::max(peak, margins.peak_sensitivity);
  return peak;
}

FirstGuess first_guess(const Spec& spec, std::span<const LinearPlant> plants,
                       const FrequencyResponses& responses, std::span<const PidLoop> today) {
  constexpr int kMostDetunings = 12;
  const MatrixXd gains = slow_gains(spec, plants);
  const std::vector<std::optional<Target>> paired = pair_loops(spec, gains, today);
  FirstGuess guess;
  for (int j = 0; j < spec.action_size(); ++j) {
    PidLoop& loop = guess.loops.emplace_back(j, paired[j].value_or(Target()), spec.actions[j].mean);
    const double direction = gains(loop.target.observation, spec.state_size() + j) > 0 ? 1 : -1;
    guess.paces.push_back(paired[j] ? set_gains(loop, direction, responses) : 1);
  }
  // Loops that are each cautious may not be so together.
  for (int round = 0; round < kMostDetunings; ++round) {
    const double peak = peak_sensitivity(guess.loops, responses);
    std::vector<PidLoop> slower = guess.loops;
    for (PidLoop& loop : slower) {
      loop.gain *= 0.8;
      loop.integral *= 0.64;
    }
    if (peak <= 1.1 * kCautiousSensitivity || peak_sensitivity(slower, responses) >= peak) break;
    guess.loops = std::move(slower);
  }
  add_feed_forward(guess.loops, spec, gains);
  return guess;
}

}  // namespace inlier
