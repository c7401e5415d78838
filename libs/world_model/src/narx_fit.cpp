#include "inlier/world_model/narx_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/simulation_error.hpp"

namespace inlier {
namespace {

// Longer runs are so few that a model learns their particular drifts.
constexpr int kLongestRun = 512;
constexpr int kGrowth = 8;
constexpr std::int64_t kMostSteps = 16'000;
constexpr std::int64_t kLeastSteps = 4000;
// Of the slopes of a forecast by a parameter, in one iteration.
constexpr std::int64_t kMostSlopes = 2'000'000;
// One-step errors keep a part in the cost. They pin down the fast response, which long runs hardly
// show, and they are the noise that a policy learns in.
constexpr double kOneStepWeight = 0.25;
constexpr double kPriorWeight = 0.3;
constexpr double kPriorWidth = 0.3;
constexpr double kAboutAsWell = 1.03;
constexpr double kConverged = 2e-3;
constexpr int kIterations = 12;

bool is_seen(const Tap& tap, NarxShape::Sees sees, const Spec& spec) {
  using enum NarxShape::Sees;
  if (sees == everything || tap.form == Tap::Form::one) return true;
  if (tap.column >= spec.observation_size()) return sees == inputs;
  return sees == observations || (sees == motion && tap.form == Tap::Form::difference);
}

// Every monomial of the second degree up to `degree`.
std::vector<NarxModel::Product> products_of(int taps, int degree) {
  std::vector<NarxModel::Product> products;
  for (int a = 0; a < (degree == 3 ? taps : degree - 1); ++a) {
    for (int b = std::max(a, 1); b < taps; ++b) {
      for (int c = b; c < taps; ++c) products.push_back({a, b, c});
    }
  }
  return products;
}

// A sensor's end stop, or a tank's rim, shows as many rows on the very extreme.
void bound_where_it_rests(NarxModel& model, const Dataset& data,
                          std::span<const std::int64_t> rows) {
  constexpr double kRestingShare = 0.02;
  for (int j = 0; j < model.low.size(); ++j) {
    if (data.spec.observations[j].angle) continue;
    std::vector<float> values;
    values.reserve(rows.size());
    for (const std::int64_t row : rows) values.push_back(data.rows(row, j));
    const auto rests_on = [&](float value) {
      return static_cast<double>(std::ranges::count(values, value)) >
             std::max(kRestingShare * static_cast<double>(values.size()), 2.0);
    };
    const auto [low, high] = std::ranges::minmax(values);
    if (rests_on(low)) model.low[j] = low;
    if (rests_on(high)) model.high[j] = high;
  }
}

// Minimises a weighted sum of simulation errors, plus a Cauchy prior on each parameter. That prior
// draws the needless ones to zero, and leaves large ones, such as dry friction's, almost free.
class LevenbergMarquardt {
 public:
  struct Term {
    const SimulationError* error;
    double weight;
  };

  LevenbergMarquardt(NarxModel& model, double samples)
      : model_(model), prior_weight_(kPriorWeight / samples) {}

  // Returns false where the model diverges on them.
  bool aim_at(std::vector<Term> terms) {
    terms_ = std::move(terms);
    at_ = measure();
    damping_ = std::min(damping_, kFirstDamping);
    return std::isfinite(at_.cost);
  }

  // Returns how far the cost fell.
  double step() {
    constexpr int kTries = 12;
    constexpr double kLeastDamping = 1e-9;
    const Quadratic local = expansion();
    const Eigen::VectorXd start = model_.parameters;
    for (int attempt = 0; attempt < kTries; ++attempt, damping_ *= 5) {
      Eigen::MatrixXd damped = local.curvature;
      damped.diagonal().array() += damping_;
      const Eigen::LLT<Eigen::MatrixXd> factors(damped);
      if (factors.info() != Eigen::Success) continue;
      model_.parameters = start - factors.solve(local.gradient);
      Point tried = measure();
      if (const double fall = at_.cost - tried.cost; fall > 0) {
        at_ = std::move(tried);
        damping_ = std::max(damping_ / 4, kLeastDamping);
        return fall;
      }
    }
    model_.parameters = start;
    return 0;
  }

 private:
  static constexpr double kFirstDamping = 0.03;

  struct Point {
    std::vector<Eigen::VectorXd> mean_squares;
    double cost = 0;
  };

  [[nodiscard]] Point measure() const {
    Point point;
    for (const auto& [error, weight] : terms_) {
      point.mean_squares.push_back(error->mean_squares(model_));
      point.cost += weight * SimulationError::cost(point.mean_squares.back());
    }
    for (const double value : model_.parameters)
      point.cost += prior_weight_ * std::log1p(std::pow(value / kPriorWidth, 2));
    return point;
  }

  [[nodiscard]] Quadratic expansion() const {
    Quadratic sum(model_.parameters.size());
    for (std::size_t i = 0; i < terms_.size(); ++i)
      terms_[i].error->expand(model_, at_.mean_squares[i], terms_[i].weight, sum);
    for (int i = 0; i < sum.gradient.size(); ++i) {
      const double value = model_.parameters[i];
      const double precision = 2 * prior_weight_ / (kPriorWidth * kPriorWidth + value * value);
      sum.gradient[i] += precision * value;
      sum.curvature(i, i) += precision;
    }
    return sum;
  }

  NarxModel& model_;
  double prior_weight_;
  std::vector<Term> terms_;
  Point at_;
  double damping_ = kFirstDamping;
};

// Fits the linear path to one-step errors, and starts the network at the size of what that leaves.
void initialise(NarxModel& model, const SimulationError& one_step, double samples, Rng& rng) {
  constexpr int kSteps = 6;
  const std::span linear_taps = std::span(model.taps()).first(model.linear_size());
  NarxModel linear(model.spec(), {linear_taps.begin(), linear_taps.end()}, {}, 0);
  linear.spread = model.spread;
  LevenbergMarquardt search(linear, samples);
  search.aim_at({{&one_step, 1}});
  for (int step = 0; step < kSteps; ++step) {
    if (search.step() < kConverged) break;
  }
  model.parameters.head(linear.parameters.size()) = linear.parameters;
  model.reach = one_step.mean_squares(linear).cwiseSqrt();
  for (int i = model.unit_row(0); i < model.head_row(0); ++i)
    model.parameters[i] = rng.normal() / std::sqrt(model.network_size());
  for (int j = 0; j < model.reach.size(); ++j) {
    for (int unit = 0; unit < model.units(); ++unit)
      model.parameters[model.head_row(j) + unit] = 0.1 * rng.normal();
  }
}

}  // namespace

NarxModel blank_narx(const Dataset& data, const Part& part, const NarxShape& shape,
                     std::span<const int> delays) {
  std::vector<Tap> seen;
  if (shape.network.count > 0) seen = make_taps(data, part, shape.network, delays);
  std::erase_if(seen, [&](const Tap& tap) { return !is_seen(tap, shape.sees, data.spec); });
  std::vector<Tap> linear = make_taps(data, part, shape.linear, delays);
  std::erase_if(linear, [&](const Tap& tap) {
    return shape.integrates && tap.form == Tap::Form::level &&
           tap.column < data.spec.observation_size();
  });
  NarxModel model(data.spec, std::move(linear), seen, shape.units,
                  products_of(static_cast<int>(seen.size()), shape.degree));
  const SimulationError one_step(data, part, {}, model.window(), 1, kLeastSteps);
  model.spread = one_step.mean_squares(model).cwiseSqrt();
  if (model.hidden_size() > 0) bound_where_it_rests(model, data, anchors(part, 1, 0));
  return model;
}

NarxModel fit_narx(NarxModel model, const Dataset& data, const Part& part, const Trial& trial,
                   int fold, Rng rng) {
  constexpr std::int64_t kMostPasses = 4;
  constexpr double kLevelsOff = 0.2;  // The logarithm of a ratio of mean squares.
  const int window = model.window();
  const std::int64_t rows = Anchors(part, window, 1).size();
  const std::int64_t slopes = model.parameters.size() * model.spread.size();
  const std::int64_t steps =
      std::min(kMostPasses * rows, std::clamp(kMostSlopes / slopes, kLeastSteps, kMostSteps));
  const auto samples = static_cast<double>(std::min(rows, steps) * model.spread.size());
  const auto runs_of = [&](int horizon, std::int64_t most) {
    return SimulationError(data, part, trial.fold(fold), window, horizon, most);
  };
  const SimulationError one_step = runs_of(1, std::max(steps / 2, kLeastSteps));
  initialise(model, one_step, samples, rng);

  NarxModel kept = model;
  double least = HUGE_VAL;
  const auto consider = [&] {
    const Trial::Errors errors = trial.errors(model, fold);
    const double score = trial.score({&errors, 1}, fold);
    if (score <= kAboutAsWell * least) kept = model;
    least = std::min(least, score);
  };
  LevenbergMarquardt search(model, samples);
  // A network crosses plateaus, and a short log is soon overfitted.
  const int patience = model.units() > 0 ? 3 : 1;
  const int between_trials = rows < kShortLog ? 1 : 4;
  const auto descend = [&](int iterations) {
    int slow = 0;
    for (int i = 1; slow < patience; ++i) {
      const double fall = search.step();
      slow = fall == 0 || i == iterations ? patience : fall < kConverged ? slow + 1 : 0;
      if (slow == patience || i % between_trials == 0) consider();
    }
  };
  consider();
  if (model.hidden_size() > 0 && search.aim_at({{&one_step, 1}})) descend(kIterations);

  const int longest = feasible_horizon(part, window, kLongestRun);
  double shorter_cost = SimulationError::cost(one_step.mean_squares(model));
  for (int horizon = 1; horizon < longest;) {
    horizon = std::min(horizon * kGrowth, longest);
    const SimulationError runs = runs_of(horizon, steps);
    if (!search.aim_at({{&one_step, kOneStepWeight}, {&runs, 1}})) break;
    // Once errors stop growing with the run, the model has forgotten its start.
    const bool is_last =
        horizon == longest || (horizon > window && SimulationError::cost(runs.mean_squares(model)) <
                                                       shorter_cost + kLevelsOff);
    descend(is_last ? 2 * kIterations : kIterations);
    shorter_cost = SimulationError::cost(runs.mean_squares(model));
    if (is_last) break;
  }
  return kept;
}

}  // namespace inlier
