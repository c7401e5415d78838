#include "inlier/verdict/forecast_quality.hpp"

#include <fmt/format.h>

#include <set>

#include <nlohmann/json.hpp>
#include "inlier/report/text.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

constexpr std::int64_t kStarts = 400;
constexpr int kExamples = 3;
constexpr int kShortTerm = 5;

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
                [&](int window) { return window > 32 || anchors(split.test, window, 1).empty(); });
  for (const int window : std::set{models.window(), windows.back()}) {
    const auto rows = thinned(anchors(learnable, window, 1), 30'000);
    all.push_back({fmt::format("linear, {} {}", window, window == 1 ? "lag" : "lags"),
                   std::make_shared<LinearModel>(
                       LeastSquares(data, rows, window).solve(LeastSquares::kRidge))});
  }
  return all;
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
  judged_steps = feasible_horizon(test, history, 20);
  for (const int steps : std::set{1, judged_steps, 20, 100}) {
    const std::vector<std::int64_t> starts = thinned(anchors(test, history, steps), kStarts);
    if (starts.empty()) continue;
    std::vector<double> overall;
    for (std::size_t k = 0; k < all.size(); ++k) {
      const Eigen::MatrixXd last =
          forecast_errors(*all[k].model, data, starts, steps).bottomRows(1);
      errors[k].by_steps[steps].assign(last.data(), last.data() + last.size());
      overall.push_back(overall_error(last, data.spec));
    }
    if (steps == judged_steps) ratio = overall[0] / overall[1];
  }

  const auto errors_on = [&](const Part& part, int wanted) {
    const int ahead = feasible_horizon(part, models.window(), wanted);
    const Eigen::VectorXd last =
        forecast_errors(*all[0].model, data,
                        thinned(anchors(part, models.window(), ahead), kStarts), ahead)
            .row(ahead - 1);
    return std::vector(last.begin(), last.end());
  };
  // A plant with a long memory takes long to turn, and errors add up meanwhile.
  short_term = errors_on(learnable, std::max(kShortTerm, models.window() / 2));
  usual = errors_on(learnable, FittedModels::kDriftSteps);
  std::ranges::transform(usual, errors_on(test, FittedModels::kDriftSteps), usual.begin(),
                         [](double a, double b) { return std::max(a, b); });

  const int steps = feasible_horizon(test, history, 100);
  const std::vector<std::int64_t> starts = thinned(anchors(test, history, steps), kExamples);
  const std::vector<Matrix> predicted = forecast(*all[0].model, data, starts, steps);
  for (int i = 0; i < std::ssize(starts); ++i) {
    const Matrix logged = data.rows.block(starts[i], 0, steps + 1, data.spec.observation_size());
    examples.push_back({logged, logged});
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

// A plant that only jitters about a fixed point scores 0.71 with a perfect model.
void ForecastQuality::judge(Verdict& verdict) const {
  const std::string finding = fmt::format(
      "{} steps ahead on held-out logs, the world model's error is {} of that of assuming "
      "no change.",
      judged_steps, report::percent(ratio));
  if (ratio < 0.85) return verdict.add(Status::ok, finding);
  verdict.add(ratio < 1 ? Status::caution : Status::do_not_deploy,
              finding +
                  " Log more, add the columns that drive the plant as disturbances, or set a "
                  "longer data.interval.");
}

}  // namespace inlier
