// What the logs say about healthy readings.
#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <utility>

#include "inlier/controller/evaluator.hpp"
#include "inlier/controller/sensor_checks.hpp"
#include "inlier/core/features.hpp"
#include "inlier/core/statistics.hpp"

namespace inlier {
namespace {

// Each test allows this many times the most that the logs show.
constexpr double kHeadroom = 3;
// Less, since the plant runs off by as much before the alarm.
constexpr double kDriftHeadroom = 2.5;
constexpr double kNoiseBand = 1.2;  // Of a usual step.
constexpr double kLeastJump = 0.1;  // Of the logged range: gentle logs understate what is possible.
constexpr double kLeastPatience = 16;
constexpr double kFewRepeats = 0.25;
// With less flicker than this, noise is too small to carry a coarse reading off its level. The
// excess is about the evidence in each repeat, and a healthy sensor gives 16 nats once in ten
// million tries.
constexpr double kQuietFlicker = 0.06;
constexpr double kEvidenceNats = 16;
// A plant may differ from its logs by this share of what its actions can do, and raise no alarm.
constexpr double kMismatch = 0.2;
constexpr double kNever = 1e30;

constexpr std::int64_t kMostValuesRead = 2'000'000;
constexpr std::int64_t kMostWindows = 2000;

double change_at(const Dataset& logs, std::int64_t row, int column) {
  const double change = static_cast<double>(logs.rows(row + 1, column)) - logs.rows(row, column);
  return logs.spec.column(column).angle ? wrap_angle(change) : change;
}

// The share of steps that undo the one before, where the column is at rest to within a grain.
double flicker_at_rest(const Dataset& logs, int column, double grain) {
  constexpr int kAround = 5;
  constexpr double kLeastSteps = 100;
  double resting = 0;
  double undone = 0;
  for (const Episode& episode : logs.episodes) {
    for (std::int64_t row = episode.begin + kAround; row + kAround < episode.end; ++row) {
      const float net = logs.rows(row + kAround, column) - logs.rows(row - kAround, column);
      if (std::abs(net) > 1.5 * grain) continue;
      ++resting;
      undone += change_at(logs, row - 1, column) * change_at(logs, row, column) < 0 ? 1 : 0;
    }
  }
  return undone / std::max(resting, kLeastSteps);
}

// How one column moves from row to row.
struct Movement {
  Movement(const Dataset& logs, int column) {
    const Variable& variable = logs.spec.column(column);
    std::vector<double> sizes;
    double squares = 0;
    double inside = 1;
    for (const Episode& episode : logs.episodes) {
      double repeats = 0;
      for (std::int64_t row = episode.begin; row + 1 < episode.end; ++row) {
        const double size = std::abs(change_at(logs, row, column));
        const float value = logs.rows(row, column);
        const bool at_end =
            value <= static_cast<float>(variable.low) || value >= static_cast<float>(variable.high);
        repeats = size == 0 ? repeats + 1 : 0;
        double& longest = at_end ? longest_at_ends : longest_inside;
        longest = std::max(longest, repeats);
        squares += size * size;
        inside += at_end ? 0 : 1;
        repeat_share += !at_end && size == 0 ? 1 : 0;
        if (size > 0) sizes.push_back(size);
      }
    }
    const auto transitions = static_cast<double>(logs.transitions());
    repeat_share /= inside;
    // For a first-order process, the mean squared change is twice the variance times this.
    reversion =
        std::min(1.0, squares / transitions / (2 * variable.deviation * variable.deviation));
    if (sizes.empty()) return;
    largest = std::ranges::max(sizes);
    usual = quantile(sizes, 0.95);
    grain = quantile(std::move(sizes), 0.01);
    flicker = flicker_at_rest(logs, column, grain);
  }

  [[nodiscard]] bool is_fine() const { return largest > 0 && repeat_share < kFewRepeats; }

  // A coarse sensor can rest on one level for good, unless its noise is large enough to move it.
  [[nodiscard]] double patience() const {
    const double least = std::max(kLeastPatience, kHeadroom * longest_inside);
    if (is_fine()) return least;
    return flicker > kQuietFlicker ? std::max(least, kEvidenceNats / (flicker - kQuietFlicker))
                                   : kNever;
  }

  double largest = 0;
  double usual = 0;
  double grain = kNever;
  double longest_inside = 0;
  double longest_at_ends = 0;
  double repeat_share = 0;  // Of the steps that start inside the logged range.
  double flicker = 0;
  double reversion = 0;
};

// Each observation's mean change over a stretch, from the stretch's mean row. Long stretches see
// past lags, dead times and noise; each observation takes the length that explains it best.
struct Response {
  explicit Response(const Dataset& logs)
      : encoder(logs.spec),
        weights(Eigen::MatrixXd::Zero(encoder.size() + 1, logs.spec.measured_size())),
        errors(logs.spec.measured_size()),
        explained(logs.spec.observation_size()) {
    for (const int steps : {1, 4, 16, 64, 256}) try_stretches(logs, steps);
  }

  void try_stretches(const Dataset& logs, int steps) {
    constexpr double kLeastForAWeight = 5;
    constexpr double kRidge = 1e-4;
    const Anchors all(whole(logs), 1, steps);
    const double independent = static_cast<double>(all.size()) / steps;
    const auto size = static_cast<double>(weights.rows());
    if (all.empty() || (steps > 1 && independent < kLeastForAWeight * size)) return;
    const std::vector<std::int64_t> starts = thinned(all, kMostWindows);
    Eigen::MatrixXd inputs = Eigen::MatrixXd::Ones(std::ssize(starts), weights.rows());
    Eigen::MatrixXd changes = Eigen::MatrixXd::Zero(inputs.rows(), std::ssize(explained));
    Matrix encoded(steps, encoder.size());
    for (Eigen::Index i = 0; i < inputs.rows(); ++i) {
      encoder.encode(logs.window(starts[i] + steps - 1, steps), encoded.data());
      inputs.row(i).head(encoder.size()) = encoded.cast<double>().colwise().mean();
      for (int step = 0; step < steps; ++step) {
        for (int j = 0; j < changes.cols(); ++j)
          changes(i, j) += change_at(logs, starts[i] + step, j) / steps;
      }
    }
    Eigen::MatrixXd gram = inputs.transpose() * inputs;
    gram.diagonal().array() += kRidge * static_cast<double>(inputs.rows());
    const Eigen::MatrixXd solved = gram.llt().solve(inputs.transpose() * changes);
    const Eigen::MatrixXd residuals = changes - inputs * solved;
    // The final prediction error: what the fit would miss on stretches that it has not seen.
    const double inflation = (independent + size) / std::max(independent - size, 1.0);
    for (int j = 0; j < changes.cols(); ++j) {
      const double missed = residuals.col(j).squaredNorm() * inflation;
      const double share = 1 - missed / changes.col(j).squaredNorm();
      if (!(share > explained[j])) continue;
      explained[j] = share;
      weights.col(j) = solved.col(j);
      errors[j] = std::sqrt(missed / static_cast<double>(inputs.rows()));
    }
  }

  // How much faster observation `j` changes when `column` rises by one deviation.
  [[nodiscard]] double slope(const Spec& spec, int j, int column) const {
    int place = column;
    for (int before = 0; before < column; ++before) place += spec.column(before).angle ? 1 : 0;
    return weights(place, j);
  }

  // The change a step that the actions can make, from one end of their ranges to the other.
  [[nodiscard]] double authority(const Spec& spec, int j) const {
    double total = 0;
    for (int column = spec.state_size(); column < spec.width(); ++column) {
      const Variable& action = spec.column(column);
      total += std::abs(slope(spec, j, column)) * (action.high - action.low) / action.deviation;
    }
    return total;
  }

  Encoder encoder;
  Eigen::MatrixXd weights;
  std::vector<double> errors;
  std::vector<double> explained;
};

// The largest drift, and the fastest expected change, that judge() finds in the logs themselves.
std::array<Eigen::ArrayXf, 2> replay(const SensorChecks& checks, const Dataset& logs) {
  const int measured = logs.spec.measured_size();
  graph::Graph graph;
  const graph::Value readings = graph.input("readings", 1, measured);
  const graph::Value last_row = graph.input("last_row", 1, logs.spec.width());
  const graph::Value seen = graph.input("seen", 1, measured);
  const graph::Value memory = graph.input("memory", SensorChecks::kMemoryRows, measured);
  const auto judged = checks.judge(readings, last_row, graph.filled(0, 1, measured), seen, memory);
  graph.define("judge", {readings, last_row, seen, memory},
               {judged.drift, judged.expected, judged.memory});
  graph::Evaluator evaluator(graph, "judge");

  std::array<Eigen::ArrayXf, 2> largest;
  largest.fill(Eigen::ArrayXf::Zero(measured));
  std::int64_t left = kMostValuesRead / (measured + 8);
  for (const Episode& episode : logs.episodes) {
    std::ranges::fill(evaluator.input(3), 0.0F);
    for (std::int64_t row = episode.begin; row < episode.end && left-- > 0; ++row) {
      std::ranges::copy(logs.window(row, 1).first(measured), evaluator.input(0).begin());
      std::ranges::copy(logs.window(std::max(row - 1, episode.begin), 1),
                        evaluator.input(1).begin());
      // An episode may open in mid-swing, so it starts as a reset does: under the mean action.
      for (int j = measured; row == episode.begin && j < logs.spec.width(); ++j)
        evaluator.input(1)[j] = static_cast<float>(logs.spec.column(j).mean);
      std::ranges::fill(evaluator.input(2), row > episode.begin ? 1.0F : 0.0F);
      evaluator.run();
      for (int i = 0; i < 2; ++i)
        largest[i] =
            largest[i].max(Eigen::ArrayXf::Map(evaluator.output(i).data(), measured).abs());
      std::ranges::copy(evaluator.output(2), evaluator.input(3).begin());
    }
  }
  return largest;
}

// A cold start may lie as far from the logs as they lie from zero.
std::pair<double, double> default_valid(const Variable& column) {
  constexpr double kLargestAngle = 1e7;  // Beyond it, floats lie a radian apart.
  if (column.angle) return {-kLargestAngle, kLargestAngle};
  const double reach =
      std::max({kHeadroom * (column.high - column.low), kHeadroom * column.deviation,
                2 * std::min(std::abs(column.low), std::abs(column.high))});
  return {column.low - reach, column.high + reach};
}

}  // namespace

SensorChecks SensorChecks::fit(const Dataset& logs,
                               const std::map<int, std::pair<double, double>>& valid) {
  const Spec& spec = logs.spec;
  const Response response(logs);
  SensorChecks checks{.spec = spec, .response = response.weights.cast<float>()};
  std::vector<double> largest_steps;
  for (int j = 0; j < spec.measured_size(); ++j) {
    const Variable& column = spec.column(j);
    const bool observed = j < spec.observation_size();
    const Movement movement(logs, j);
    const auto [low, high] = valid.contains(j) ? valid.at(j) : default_valid(column);
    checks.valid_low.push_back(std::max(low, -kNever));
    checks.valid_high.push_back(std::min(high, kNever));
    checks.jump.push_back(
        movement.largest == 0
            ? kNever
            : std::max(kHeadroom * movement.largest, kLeastJump * (column.high - column.low)));
    checks.band_inside.push_back(movement.usual);
    // Wide enough for a sensor's noise, and narrow enough for a live plant to leave it.
    checks.band_outside.push_back(
        std::min(movement.largest, std::max(kNoiseBand * movement.usual, movement.grain)));
    largest_steps.push_back(movement.largest);
    checks.grain.push_back(movement.grain);
    checks.patience.push_back(movement.patience());
    checks.patience_at_ends.push_back(
        std::max(checks.patience.back(), kHeadroom * movement.longest_at_ends));
    checks.starts_lively.push_back(observed && movement.patience() < kNever ? 1 : 0);
    checks.reversion.push_back(observed || column.angle ? 0 : movement.reversion);
    // The bias is learned about as fast as the observation settles.
    const double settling = observed ? -response.slope(spec, j, j) / column.deviation : 0;
    checks.bias_rate.push_back(std::clamp(settling, 0.002, 0.1));
    checks.most_bias.push_back(
        observed ? kMismatch * response.authority(spec, j) + kHeadroom * response.errors[j] : 0);
    checks.most_drift.push_back(kNever);
  }

  // In the logs a reading counts as standing while it moves no more than it usually does. That
  // shows how long the plant takes to answer, even through a sensor that never repeats.
  const auto [drifts, speeds] = replay(checks, logs);
  for (int j = 0; j < spec.observation_size(); ++j) {
    if (speeds[j] == 0) continue;
    // A policy may swing the actions further than the logs did.
    const double boldness = std::max(1.0, response.authority(spec, j) / speeds[j]);
    checks.most_drift[j] =
        std::max(kDriftHeadroom * boldness * drifts[j], kHeadroom * largest_steps[j]);
  }
  std::ranges::fill(checks.band_inside, 0);
  return checks;
}

}  // namespace inlier
