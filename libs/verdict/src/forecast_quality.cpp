#include "inlier/verdict/forecast_quality.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "inlier/core/statistics.hpp"
#include "inlier/report/text.hpp"
#include "inlier/verdict/model_checks.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/input_tests.hpp"

namespace inlier {
namespace {

constexpr std::int64_t kStarts = 400;
constexpr int kMostLinearInputs = 1024;
constexpr int kExamples = 3;
constexpr int kShortTerm = 5;
constexpr int kEarlySteps = 20;
constexpr int kLongSteps = 100;
constexpr double kBandShare = 0.9;
// A plant that only jitters about a fixed point scores 0.71 with a perfect model.
constexpr double kUsefulRatio = 0.85;

struct Predictor {
  std::string name;
  std::shared_ptr<const Dynamics> model;
};

std::vector<Predictor> predictors(const FittedModels& models, const Split& split) {
  const Dataset& data = *models.logs;
  const Part learnable = joined(split.training, split.validation);
  std::vector<Predictor> all = {{"world model", mean_of(models.members(), data.spec)},
                                {"no change", no_change()}};
  // Plain least squares: at the model's window, and at 32 lags or as many as the logs allow.
  std::vector<int> windows = candidate_windows(data, learnable);
  std::erase_if(windows,
                [&](int window) { return window > 32 || Anchors(split.test, window, 1).empty(); });
  for (const int window : std::set{models.window(), windows.back()}) {
    if (window > windows.back() && window * data.spec.width() > kMostLinearInputs) continue;
    const auto rows = thinned(Anchors(learnable, window, 1), 30'000);
    all.push_back({fmt::format("linear, {} {}", window, window == 1 ? "lag" : "lags"),
                   std::make_shared<LinearModel>(
                       LeastSquares(data, rows, window).solve(LeastSquares::kRidge))});
  }
  return all;
}

// Long runs of a costly model start from fewer rows.
std::vector<std::int64_t> affordable_starts(const Dynamics& model, const Part& part, int history,
                                            int steps) {
  constexpr std::int64_t kLeastStarts = 48;
  constexpr std::int64_t kMostMultiplications = 40'000'000'000;
  const std::int64_t count =
      steps <= kLongSteps
          ? kStarts
          : std::clamp(kMostMultiplications / steps / (model.cost() + 1), kLeastStarts, kStarts);
  return thinned(Anchors(part, history, steps), count);
}

// [steps + 1, n]: the size that `kBandShare` of the model's errors stay under. They are those on
// the rows that it learned from, widened by as much as held-out one-step errors are larger.
Matrix band_of(const Dynamics& model, const FittedModels& models, const Part& part, int steps) {
  const Dataset& data = *models.logs;
  const std::vector<std::int64_t> starts = affordable_starts(model, part, model.window(), steps);
  const std::vector<Matrix> predicted = forecast(model, data, starts, steps);
  const Matrix fitted = noise_of(model, data, thinned(Anchors(part, model.window(), 1), 2000));
  const Matrix& held_out = models.dynamics->noise();
  Matrix band = Matrix::Zero(steps + 1, data.spec.observation_size());
  std::vector<double> sizes(starts.size());
  for (int j = 0; j < band.cols(); ++j) {
    const double optimism =
        std::sqrt(held_out.col(j).squaredNorm() / static_cast<float>(held_out.rows()) /
                  (fitted.col(j).squaredNorm() / static_cast<float>(fitted.rows())));
    const double widening = std::isfinite(optimism) ? std::max(optimism, 1.0) : 1;
    for (int step = 1; step <= steps; ++step) {
      for (int i = 0; i < std::ssize(starts); ++i) {
        const double miss = difference(data.spec.observations[j], data.rows(starts[i] + step, j),
                                       predicted[step - 1](i, j));
        sizes[i] = std::isnan(miss) ? HUGE_VAL : std::abs(miss);
      }
      band(step, j) = static_cast<float>(widening * quantile(sizes, kBandShare));
    }
  }
  return band;
}

double share_within(const Matrix& misses, const Matrix& reach) {
  const auto within = (misses.array().abs() <= reach.replicate(misses.rows(), 1).array()).count();
  return static_cast<double>(within) / static_cast<double>(misses.size());
}

std::optional<ForecastQuality::UnseenAction> find_unseen(const Dataset& data, const Part& part,
                                                         int window) {
  const std::vector<int> delays = find_dead_times(data, part);
  for (int column = data.spec.state_size(); column < data.spec.width(); ++column) {
    if (delays[column] >= window) return {{data.spec.column(column).name, delays[column], window}};
  }
  return std::nullopt;
}

std::string finding_of(const ForecastQuality::Ratio& ratio) {
  return fmt::format(
      "{} steps ahead on held-out logs, the world model's error is {} of that of assuming "
      "no change.",
      ratio.steps, report::percent(ratio.value));
}

}  // namespace

ForecastQuality::ForecastQuality(const FittedModels& models, const Split& split) {
  const Dataset& data = *models.logs;
  const Part learnable = joined(split.training, split.validation);
  const Part& test = split.test;
  const std::vector<Predictor> all = predictors(models, split);
  int history = 1;
  for (const Predictor& predictor : all) {
    history = std::max(history, predictor.model->window());
    errors.push_back({predictor.name});
  }
  const Dynamics& world = *all[0].model;
  model.responses = input_responses(world, data, learnable);
  test_residuals(world, data, test, model);
  unseen = find_unseen(data, learnable, models.window());
  const auto feasible = [&](int steps) {
    return feasible_horizon(learnable, history, feasible_horizon(test, history, steps));
  };
  early.steps = feasible_horizon(test, history, kEarlySteps);
  settled.steps =
      std::max(early.steps, feasible(longest_settling_time(model.responses, data.spec)));
  for (const int steps : std::set{1, early.steps, settled.steps, kEarlySteps, kLongSteps}) {
    const std::vector<std::int64_t> starts = affordable_starts(world, test, history, steps);
    if (starts.empty()) continue;
    std::vector<double> overall;
    for (std::size_t k = 0; k < all.size(); ++k) {
      const Eigen::MatrixXd last =
          forecast_errors(*all[k].model, data, starts, steps).bottomRows(1);
      errors[k].by_steps[steps].assign(last.data(), last.data() + last.size());
      overall.push_back(overall_error(last, data.spec));
    }
    for (Ratio* ratio : {&early, &settled}) {
      if (steps == ratio->steps) ratio->value = overall[0] / overall[1];
    }
  }

  const auto errors_on = [&](const Part& part, int wanted) {
    const int ahead = feasible_horizon(part, models.window(), wanted);
    const Eigen::VectorXd last =
        forecast_errors(world, data, thinned(Anchors(part, models.window(), ahead), kStarts), ahead)
            .row(ahead - 1);
    return std::vector(last.begin(), last.end());
  };
  // A plant with a long memory takes long to turn, and errors add up meanwhile.
  short_term = errors_on(learnable, std::max(kShortTerm, models.window() / 2));
  usual = errors_on(learnable, FittedModels::kDriftSteps);
  std::ranges::transform(usual, errors_on(test, FittedModels::kDriftSteps), usual.begin(),
                         [](double a, double b) { return std::max(a, b); });

  const int steps = feasible(std::max(settled.steps, kLongSteps));
  const Matrix band = band_of(world, models, learnable, steps);
  for (const int ahead : std::set{1, std::min(settled.steps, steps)}) {
    const Matrix misses =
        forecast_misses(world, data, affordable_starts(world, test, history, ahead), ahead);
    model.coverage.push_back({ahead, share_within(misses, band.row(ahead))});
  }
  const std::vector<std::int64_t> starts = thinned(Anchors(test, history, steps), kExamples);
  const std::vector<Matrix> predicted = forecast(world, data, starts, steps);
  for (int i = 0; i < std::ssize(starts); ++i) {
    const Matrix logged = data.rows.block(starts[i], 0, steps + 1, data.spec.observation_size());
    examples.push_back({logged, logged, band});
    for (int step = 0; step < steps; ++step)
      examples.back().predicted.row(step + 1) = predicted[step].row(i);
  }
}

Json ForecastQuality::json(const Spec& spec) const {
  Json result;
  for (const auto& [predictor, by_steps] : errors) {
    for (const auto& [steps, values] : by_steps) {
      Json& named = result[predictor][std::to_string(steps)];
      for (int j = 0; j < spec.observation_size(); ++j)
        named[spec.observations[j].name] = values[j];
    }
  }
  return result;
}

void ForecastQuality::judge(Verdict& verdict) const {
  constexpr auto kRemedy =
      " Log more (`inlier step-test` plans it), add the columns that drive the plant as "
      "disturbances, or set a longer "
      "data.interval.";
  if (unseen) {
    verdict.add(
        Status::caution,
        fmt::format("In the logs, {} first moves the plant after about {} rows, and the world "
                    "model sees only {}. A policy that learned in it may swing the plant. Use "
                    "dynamics.kind auto, or set a longer data.interval.",
                    unseen->name, unseen->dead_time, unseen->window));
  }
  if (!(early.value < kUsefulRatio)) {
    verdict.add(early.value < 1 ? Status::caution : Status::do_not_deploy,
                finding_of(early) + kRemedy);
    verdict.reasons.back().provisional = early.value < 1;
  } else if (!(settled.value < kUsefulRatio)) {
    // Feedback corrects a slow drift, so this alone rules no policy out.
    verdict.add_provisional(Status::caution, finding_of(settled) + kRemedy);
  } else {
    verdict.add(Status::ok, finding_of(settled));
  }
}

}  // namespace inlier
