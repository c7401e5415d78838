#include "inlier/world_model/folds.hpp"

#include <algorithm>

#include "inlier/core/error.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

constexpr int kForecastSteps = 20;
constexpr std::int64_t kForecastsInAFold = 256;
constexpr std::int64_t kMostLinearRows = 30'000;
constexpr std::int64_t kLeastRun = 100;
constexpr int kMostLinearInputs = 640;

// Where each run begins, as a row of the logs, and where the last one ends.
std::vector<std::int64_t> run_edges(const Part& part, const Anchors& starts, int folds) {
  const std::int64_t size = starts.size();
  // Runs are dealt out in turn. A fold of one long run could take a whole regime from the logs, and
  // a long window then extrapolates wildly.
  const int count =
      folds * static_cast<int>(std::clamp<std::int64_t>(size / folds / kLeastRun, 1, 5));
  std::vector<std::int64_t> edges = {0};
  for (int k = 1; k < count; ++k) {
    const std::int64_t even = size * k / count;
    std::int64_t edge = starts[even];
    std::int64_t nearest = size / count / 3;
    for (const Stretch& stretch : part) {
      const std::int64_t away = std::abs(starts.count_before(stretch.begin) - even);
      if (away >= nearest) continue;
      nearest = away;
      edge = stretch.begin;
    }
    edges.push_back(edge);
  }
  edges.push_back(part.back().end);
  return edges;
}

Anchors forecast_starts(const Part& part, int count, int history) {
  const int horizon = feasible_horizon(part, history, kForecastSteps);
  Anchors starts(part, history, horizon);
  if (starts.size() < count) {
    throw InputError(
        "too few rows: a window of {} rows fits only {} times outside the test rows, "
        "and {} are needed. Log more, or shorten dynamics.window.",
        history, starts.size(), count);
  }
  return starts;
}

}  // namespace

bool contains(const Part& part, std::int64_t row) {
  const auto stretch = std::ranges::upper_bound(part, row, {}, &Stretch::end);
  return stretch != part.end() && stretch->begin <= row;
}

int feasible_horizon(const Part& part, int window, int wanted) {
  while (wanted > 1 && 4 * Anchors(part, window, wanted).size() < Anchors(part, window, 1).size()) {
    wanted /= 2;
  }
  return wanted;
}

std::vector<Fold> make_folds(const Dataset& data, const Part& part, int count, int window,
                             int history, int threads) {
  const int horizon = feasible_horizon(part, history, kForecastSteps);
  const Anchors starts = forecast_starts(part, count, history);
  const std::vector<std::int64_t> edges = run_edges(part, starts, count);
  const Anchors rows(part, window, 1);
  std::vector<Anchors> own_rows(count);
  std::vector<Anchors> own_starts(count);
  std::vector<Anchors> others(count);
  for (int run = 0; run + 1 < std::ssize(edges); ++run) {
    own_starts[run % count].append(starts, edges[run], edges[run + 1]);
    for (int k = 0; k < count; ++k)
      (k == run % count ? own_rows : others)[k].append(rows, edges[run], edges[run + 1]);
  }

  LeastSquares total(data, {}, window);
  std::vector<LeastSquares> sums(count, total);
  parallel_for(count, threads, [&](int k) {
    sums[k] = LeastSquares(data, thinned(own_rows[k], kMostLinearRows / count), window);
  });
  for (const LeastSquares& own : sums) total += own;
  std::vector<Fold> folds;
  for (int k = 0; k < count; ++k) {
    LeastSquares rest = total;
    rest -= sums[k];
    folds.push_back({std::move(others[k]), thinned(own_starts[k], kForecastsInAFold), horizon, rest,
                     rest.solve()});
  }
  return folds;
}

std::vector<Part> held_out_parts(const Part& part, int count, int history) {
  const std::vector<std::int64_t> edges =
      run_edges(part, forecast_starts(part, count, history), count);
  std::vector<Part> parts(count);
  for (std::size_t run = 0; run + 1 < edges.size(); ++run) {
    for (const Stretch& stretch : part) {
      const Stretch shared{stretch.first, std::max(stretch.begin, edges[run]),
                           std::min(stretch.end, edges[run + 1])};
      if (shared.begin < shared.end) parts[run % count].push_back(shared);
    }
  }
  return parts;
}

std::vector<int> candidate_windows(const Dataset& data, const Part& part) {
  const std::int64_t transitions = Anchors(part, 1, 1).size();
  const int width = Encoder(data.spec).size();
  std::vector<int> windows = {1};
  for (int window = 2; window <= 64; window *= 2) {
    const std::int64_t rows = Anchors(part, window, 1).size();
    if (10 * rows < 7 * transitions || rows < 4 * window * width) break;
    if (window * width > kMostLinearInputs) break;
    windows.push_back(window);
  }
  return windows;
}

int choose_window(const Dataset& data, const Part& part, int threads) {
  constexpr int kFolds = 5;
  // A shorter window saves time, which a short log does not need.
  const double nearly = Anchors(part, 1, 1).size() < 5000 ? 1 : 1.05;
  constexpr double kNegligible = 0.005;  // Standard deviations.
  const std::vector<int> windows = candidate_windows(data, part);
  std::vector<double> errors(windows.size());
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const std::vector<Fold> folds =
        make_folds(data, part, kFolds, windows[i], windows.back(), threads);
    std::vector<double> by_fold(kFolds);
    parallel_for(kFolds, threads, [&](int k) {
      const Fold& fold = folds[k];
      const Eigen::MatrixXd all = forecast_errors(fold.linear, data, fold.held_out, fold.horizon);
      by_fold[k] = overall_error(all.bottomRows(1), data.spec);
    });
    for (const double error : by_fold) errors[i] += error / kFolds;
  }
  const double enough = nearly * std::ranges::min(errors) + kNegligible;
  return windows[std::ranges::find_if(errors, [&](double e) { return e <= enough; }) -
                 errors.begin()];
}

}  // namespace inlier
