#include "cadence.hpp"

#include <algorithm>

#include "inlier/core/statistics.hpp"
#include "timeline.hpp"

namespace inlier::data {
namespace {

constexpr std::size_t kEnoughSteps = 20'000;
constexpr double kMost = 0.8;

struct Step {
  double seconds;
  double from;  // NaN, as is the next, if either sample is unusable.
  double move;
};
using Steps = std::vector<Step>;

Steps steps_of(const Table& table, const Series& series) {
  Steps steps;
  std::int64_t before = -1;
  for (std::int64_t row = 0; row < table.rows() && steps.size() < kEnoughSteps; ++row) {
    if (series[row].fault == Fault::absent || std::isnan(table.time[row])) continue;
    if (before >= 0 && table.same_episode(before, row) && table.time[row] > table.time[before]) {
      const double from =
          series[before].usable() && series[row].usable() ? series[before].value : NAN;
      steps.push_back(
          {table.time[row] - table.time[before], from, std::abs(series[row].value - from)});
    }
    before = row;
  }
  return steps;
}

template <class Test>
double count(const Steps& steps, Test test) {
  return static_cast<double>(std::ranges::count_if(steps, test));
}

bool mostly_multiples(const Steps& steps, double scan, double most_scans) {
  const auto fits = [&](const Step& step) {
    const double scans = step.seconds / scan;
    return std::abs(scans - std::clamp(std::round(scans), 1.0, most_scans)) <= kJitter;
  };
  return count(steps, fits) >= kMost * static_cast<double>(steps.size());
}

// Storing on change leaves a mark: moves are common down to the dead band, and none is smaller. A
// long step then ends in a move like any other, whereas lost samples make it larger.
bool skips_small_moves(const Steps& steps, double dead_band, double usual) {
  const double below = count(steps, [&](const Step& step) { return step.move < dead_band / 2; });
  const double near =
      count(steps, [&](const Step& step) { return step.move < 1.9 * dead_band; }) - below;
  std::vector<double> after_long;
  std::vector<double> after_usual;
  for (const Step& step : steps) {
    if (!std::isnan(step.move))
      (step.seconds >= kGap * usual ? after_long : after_usual).push_back(step.move);
  }
  return near >= 10 && 20 * below <= near && !after_long.empty() && !after_usual.empty() &&
         static_cast<double>(after_long.size()) <= 3 * near &&
         lower_median(after_long) <= 1.5 * quantile(after_usual, 0.75);
}

// A value that is stored to all its digits pauses only at its limits.
bool skips_at_limits(const Steps& steps, double usual) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const Step& step : steps) {
    low = std::fmin(low, step.from);
    high = std::fmax(high, step.from);
  }
  const auto is_long = [&](const Step& step) { return step.seconds >= kGap * usual; };
  const double at_limits = count(steps, [&](const Step& step) {
    return is_long(step) && (step.from == low || step.from == high);
  });
  return at_limits >= 3 && at_limits >= kMost * count(steps, is_long) &&
         count(steps, [](const Step& step) { return step.move == 0; }) == 0;
}

// The period of which the steps are multiples: the mean of the shortest ones, if they show it.
std::optional<double> scan_of(const Steps& steps, const std::vector<double>& seconds) {
  for (const double share : {0.5, 0.1, 0.01, 0.0}) {
    const double rough = quantile(seconds, share);
    std::vector<double> near = seconds;
    std::erase_if(near, [&](double step) { return std::abs(step / rough - 1) > kJitter; });
    if (near.empty() || quantile(seconds, 0.05) < (1 - kJitter) * rough) continue;
    if (mostly_multiples(steps, mean(near), HUGE_VAL)) return mean(near);
  }
  return std::nullopt;
}

}  // namespace

Cadence cadence_of(const Table& table, int index, const Wanted& wanted) {
  const Series& series = table.series.at(index);
  const Steps steps = steps_of(table, series);
  Cadence cadence{.steps = std::ssize(steps), .on_change = wanted.options.hold.has_value()};
  if (steps.empty()) return cadence;
  std::vector<double> seconds;
  std::vector<double> moves;
  for (const Step& step : steps) {
    seconds.push_back(step.seconds);
    if (step.move > 0) moves.push_back(step.move);
  }
  cadence.scan = cadence.step = lower_median(seconds);
  cadence.longest = std::ranges::max(seconds);
  cadence.regular = mostly_multiples(steps, cadence.step, 1);
  cadence.even = mostly_multiples(steps, cadence.step, HUGE_VAL);
  if (!moves.empty()) {
    const double least = std::ranges::min(moves);
    cadence.stepwise = quantile(moves, 0.5) < 1.5 * least;
    // A full column of a wide table lacks a sample only where the whole row is lost.
    const bool full =
        table.series.size() > 1 && std::ranges::count(series, Fault::absent, &Sample::fault) ==
                                       table.rows() - std::ranges::count(table.flaws, Flaw::none);
    cadence.on_change =
        cadence.on_change || (!full && wanted.use != Use::reward &&
                              (skips_small_moves(steps, least, cadence.step) ||
                               skips_small_moves(steps, quantile(moves, 0.05), cadence.step) ||
                               skips_at_limits(steps, cadence.step)));
  }
  if (cadence.on_change) {
    const std::optional<double> scan = scan_of(steps, seconds);
    cadence.even = scan.has_value();
    cadence.scan = scan.value_or(cadence.step);
  }
  return cadence;
}

}  // namespace inlier::data
