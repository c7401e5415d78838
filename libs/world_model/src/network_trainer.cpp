#include "inlier/world_model/network_trainer.hpp"

#include <Eigen/SparseCore>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/core/openings.hpp"
#include "inlier/core/parallel.hpp"
#include "inlier/kernels/adam.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lag_basis.hpp"
#include "inlier/world_model/rollout_loss.hpp"

namespace inlier {
namespace {

using Options = NetworkTrainer::Options;

constexpr int kLongestWindow = 24;
constexpr int kMostInputs = 8192;
constexpr int kForecastsInABatch = 512;
constexpr int kShortRollout = 4;
constexpr int kLongRollout = 16;
constexpr std::int64_t kUpdatesInAStep = 20;
constexpr std::int64_t kUpdatesBetweenChecks = 200;
constexpr int kCheckedSteps = 20;
constexpr std::int64_t kCheckedForecasts = 512;
constexpr int kTypicalRows = 16'384;
constexpr double kRate = 8e-3;
constexpr double kWeightDecay = 0.03;
constexpr float kSpreadWeight = 0.1F;
// In deviations. A column that is forecast this well has no more claim on the network.
constexpr double kGoodEnough = 0.01;
constexpr double kAboutAsWell = 1.01;
constexpr double kOpeningShare = 1.0 / 6;

auto matrix_in(const kernels::Block& block, float* buffer) {
  return Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(buffer + block.offset, block.rows, block.cols,
                                                     Eigen::OuterStride<>(block.stride()));
}

Options completed(Options options, const Dataset& data, const Part& part) {
  const int size = Encoder(data.spec).size();
  if (!options.window) options.window = std::max(NetworkTrainer::affordable_window(data, part), 1);
  if (*options.window * size > kMostInputs) {
    throw InputError("dynamics.window: {} rows of {} values are past the limit of {} model inputs.",
                     *options.window, size, kMostInputs);
  }
  options.units = options.units.value_or(std::clamp(kernels::padded(8 * size), 64, 128));
  // Fifteen passes over the rows, within limits.
  options.updates = options.updates.value_or(
      std::clamp<std::int64_t>(15 * data.transitions() / kForecastsInABatch, 1600, 3000));
  return options;
}

// Rollouts of one length: where they may begin, and how large their errors have lately been.
struct Exercise {
  Exercise(const NetworkModel& model, const Dataset& data, const Part& part, int wanted)
      : loss(model, data, kForecastsInABatch / wanted,
             feasible_horizon(part, model.window(), wanted)),
        starts(part, model.window(), loss.steps()),
        openings(inlier::openings(data, part, model.window() + loss.steps())) {}

  // Every episode passes through its opening, which may be unlike all its other rows.
  std::vector<std::int64_t> draw(int window, int count, Rng& rng) const {
    std::vector<std::int64_t> rows(count);
    for (std::int64_t& row : rows) {
      if (openings.empty() || rng.uniform() >= kOpeningShare) {
        row = starts.drawn(rng);
      } else {
        row = openings[rng.index(std::ssize(openings))].begin;
        row += rng.uniform() < 0.5 ? 0 : rng.index(window);
      }
    }
    return rows;
  }

  RolloutLoss loss;
  Anchors starts;
  Part openings;
  Matrix usual_squares;
};

}  // namespace

// Adam works on the weights of the lag basis, which is well conditioned. They are folded into
// weights of the blocks' sums before each update.
class NetworkTrainer::Member {
 public:
  Member(const Options& options, const Dataset& data, Part training, const Part& held_out, Rng rng)
      : data_(data),
        total_(*options.updates),
        part_(std::move(training)),
        horizon_(feasible_horizon(held_out, *options.window, kCheckedSteps)),
        held_out_(thinned(Anchors(held_out, *options.window, horizon_), kCheckedForecasts)),
        model_(data.spec, *options.window, *options.units),
        best_(model_),
        basis_(lag_basis(data, typical_rows(rng), model_.linear.blocks()).sparseView()),
        linear_{model_.mlp.size, data.spec.observation_size(), static_cast<int>(basis_.cols())},
        weights_(linear_.end()),
        rng_(rng) {
    start_from_least_squares(typical_rows(rng));
    model_.mlp.initialise(weights_.values.data(), rng_);
    std::fill(weights_.values.begin() + model_.mlp.head.weights.offset, weights_.values.end(), 0);
  }

  [[nodiscard]] std::int64_t updates() const { return updates_; }
  [[nodiscard]] bool finished() const { return updates_ == total_; }
  [[nodiscard]] const NetworkModel& best() const { return best_; }
  [[nodiscard]] double error() const { return error_; }

  void train() {
    if (exercises_.empty()) prepare();
    for (const std::int64_t last = std::min(updates_ + kUpdatesInAStep, total_); updates_ < last;)
      update(exercises_[8 * updates_ < total_ || updates_ % 2 == 0 ? 0 : 1]);
    if (updates_ % kUpdatesBetweenChecks == 0 || finished()) check();
    if (finished()) exercises_.clear();
  }

  // Rescales the spread to a mean square of 1, and returns the held-out errors over it.
  Matrix calibrate_noise(NetworkModel& model) const {
    const auto lanes = static_cast<int>(held_out_.size());
    const int n = data_.spec.observation_size();
    History history(data_.spec, lanes, model.window());
    for (int i = 0; i < lanes; ++i)
      std::ranges::copy(data_.window(held_out_[i], model.window()), history.rewrite(i, 1).begin());
    Matrix next(lanes, n);
    Matrix spread(lanes, n);
    model.predict_with_spread(history, 0, next, spread);
    for (int j = 0; j < n; ++j) {
      model.parameters[model.mlp.head.bias.offset + n + j] -=
          std::log(spread.col(j).squaredNorm() / static_cast<float>(lanes)) / 2;
    }
    model.predict_with_spread(history, 0, next, spread);
    const Matrix scaled = forecast_misses(model, data_, held_out_, 1).cwiseQuotient(spread);
    return scaled.rowwise() - scaled.colwise().mean();
  }

  void checkpoint(Checkpoint& keep) {
    keep("best", best_);
    keep("weights", weights_);
    keep("rng", rng_);
    keep("updates", updates_);
    keep("error", error_);
    keep("best_error", best_error_);
    if (keep.restoring() && updates_ > 0 && !finished()) prepare();
    for (Exercise& exercise : exercises_)
      keep(fmt::format("usual{}", &exercise - exercises_.data()), exercise.usual_squares);
  }

 private:
  [[nodiscard]] std::vector<std::int64_t> typical_rows(Rng rng) const {
    return Exercise(model_, data_, part_, kShortRollout).draw(model_.window(), kTypicalRows, rng);
  }

  // A column that one row explains exactly, such as an integrator's, then stays exact.
  void start_from_least_squares(std::span<const std::int64_t> rows) {
    const LinearModel fit = LeastSquares(data_, rows, 1).solve();
    model_.linear.weights.rightCols(fit.weights.cols()) = fit.weights;
    model_.linear.bias = fit.bias;
    least_squares_ = model_.linear.weights;
    const Matrix residuals = forecast_misses(fit, data_, rows, 1);
    for (int j = 0; j < residuals.cols(); ++j) {
      const double spread = residuals.col(j).cast<double>().norm() / std::sqrt(residuals.rows());
      model_.output_scale[j] =
          static_cast<float>(std::max(spread, 1e-6 * data_.spec.observations[j].deviation));
    }
  }

  void prepare() {
    for (const int steps : {kShortRollout, kLongRollout})
      exercises_.emplace_back(model_, data_, part_, steps);
    model_.learned_openings = !exercises_.back().openings.empty();
    d_parameters_.resize(model_.mlp.size);
    d_linear_.resizeLike(least_squares_);
  }

  void fold_weights() {
    float* own = weights_.values.data();
    const kernels::Layer& first = model_.mlp.hidden.front();
    matrix_in(first.weights, model_.parameters.data()).noalias() =
        basis_ * matrix_in(first.weights, own);
    std::copy(own + first.bias.offset, own + model_.mlp.size,
              model_.parameters.begin() + first.bias.offset);
    const Matrix linear = matrix_in(linear_, own) * basis_.transpose();
    model_.linear.weights = model_.output_scale.asDiagonal() * linear + least_squares_;
  }

  void unfold_gradient() {
    float* own = weights_.gradient.data();
    const kernels::Layer& first = model_.mlp.hidden.front();
    matrix_in(first.weights, own).noalias() =
        basis_.transpose() * matrix_in(first.weights, d_parameters_.data());
    std::copy(d_parameters_.begin() + first.bias.offset, d_parameters_.end(),
              own + first.bias.offset);
    d_linear_ = model_.output_scale.asDiagonal() * d_linear_;
    matrix_in(linear_, own).noalias() = d_linear_ * basis_;
  }

  // The loss is the logarithm of each column's mean squared error at each step, so that no column
  // and no step drowns another.
  void update(Exercise& exercise) {
    constexpr float kForgetting = 0.1F;
    const double share = static_cast<double>(updates_++) / static_cast<double>(total_);
    fold_weights();
    const Matrix squares =
        exercise.loss.forward(model_, exercise.draw(model_.window(), exercise.loss.lanes(), rng_));
    if (!squares.allFinite()) return;
    Matrix& usual = exercise.usual_squares;
    usual = usual.size() == 0 ? squares : usual + kForgetting * (squares - usual);
    Matrix weights = usual;
    for (int j = 0; j < weights.cols(); ++j) {
      const double floor = std::pow(kGoodEnough * data_.spec.observations[j].deviation, 2);
      weights.col(j).array() += static_cast<float>(floor);
    }
    weights = weights.cwiseInverse() / exercise.loss.steps();
    exercise.loss.backward(model_, weights, kSpreadWeight, d_parameters_, d_linear_);
    unfold_gradient();
    if (!std::ranges::all_of(weights_.gradient, [](float slope) { return std::isfinite(slope); }))
      return;
    weights_.clip_gradient(1);
    weights_.begin_step(kernels::cosine_rate(kRate * std::min(1.0, 50 * share), share),
                        kWeightDecay);
    weights_.apply();
  }

  // A fold's error is noisy, so later weights win a near tie.
  void check() {
    fold_weights();
    error_ = overall_error(forecast_errors(model_, data_, held_out_, horizon_), data_.spec);
    if (error_ <= kAboutAsWell * best_error_) best_ = model_;
    best_error_ = std::min(best_error_, error_);
  }

  const Dataset& data_;
  std::int64_t total_;
  Part part_;
  int horizon_;
  std::vector<std::int64_t> held_out_;
  NetworkModel model_;
  NetworkModel best_;
  Matrix least_squares_;
  Eigen::SparseMatrix<float, Eigen::RowMajor> basis_;
  kernels::Block linear_;
  kernels::Parameters weights_;
  std::vector<Exercise> exercises_;  // Only while it trains.
  kernels::Buffer d_parameters_;
  Matrix d_linear_;
  Rng rng_;
  std::int64_t updates_ = 0;
  double error_ = 0;
  double best_error_ = HUGE_VAL;
};

void NetworkTrainer::Options::keys(Keys& key) {
  key("units", units, "The width of the two hidden layers").at_least(1).at_most(1024);
  key("window", window, "Rows of history").at_least(1).at_most(1024);
  key("members", members, "Models fitted; two in five are held out to score the policy")
      .at_least(1)
      .at_most(64);
  key("updates", updates, "Updates for each member").at_least(1).at_most(1e12);
}

int NetworkTrainer::affordable_window(const Dataset& data, const Part& part) {
  constexpr std::int64_t kRowsForAnInput = 200;
  const std::int64_t rows = Anchors(part, 1, 1).size();
  const int size = Encoder(data.spec).size();
  auto window = static_cast<int>(std::min<std::int64_t>(
      {kLongestWindow, rows / kRowsForAnInput / size, NetworkModel::kMostFeatures / size}));
  while (window > 1 && 10 * Anchors(part, window, 1).size() < 7 * rows) --window;
  return window;
}

NetworkTrainer::NetworkTrainer(const Options& options, const Dataset& data, const Part& part,
                               int threads, Rng rng)
    : options_(completed(options, data, part)),
      data_(data),
      threads_(threads),
      members_(options_.members),
      entered_(options_.members) {
  const std::vector<Part> folds =
      held_out_parts(part, std::max(options_.members, kLeastFolds), *options_.window);
  parallel_for(options_.members, threads_, [&](int k) {
    Part others;
    for (const Part& fold : folds) {
      if (&fold != &folds[k]) others = joined(others, fold);
    }
    members_[k] = std::make_unique<Member>(options_, data, std::move(others), folds[k],
                                           rng.fork("member", k));
  });
}

NetworkTrainer::~NetworkTrainer() = default;

void NetworkTrainer::step(Metrics& metrics) {
  std::vector<Member*> active;
  for (const auto& member : std::span(members_).first(entered_)) {
    if (!member->finished()) active.push_back(member.get());
  }
  parallel_for(static_cast<int>(active.size()), threads_, [&](int k) { active[k]->train(); });
  for (const Member* member : active) {
    if (member->error() > 0) metrics.add("dynamics/validation_error", member->error());
  }
}

Progress NetworkTrainer::progress() const {
  return {members_[entered_ - 1]->updates(), *options_.updates, "updates"};
}

void NetworkTrainer::checkpoint(Checkpoint& keep) {
  for (std::size_t k = 0; k < members_.size(); ++k) keep(fmt::format("member{}", k), *members_[k]);
}

std::shared_ptr<const Dynamics> NetworkTrainer::member(int index) const {
  return std::make_shared<NetworkModel>(members_[index]->best());
}

NetworkEnsemble NetworkTrainer::result() const {
  NetworkEnsemble ensemble{.spec = data_.spec};
  Matrix& residuals = ensemble.residuals;
  for (const auto& member : members_) {
    ensemble.members.push_back(std::make_shared<NetworkModel>(member->best()));
    const Matrix own = member->calibrate_noise(*ensemble.members.back());
    residuals.conservativeResize(residuals.rows() + own.rows(), own.cols());
    residuals.bottomRows(own.rows()) = own;
  }
  return ensemble;
}

Json NetworkTrainer::choices() const {
  return {{"units", *options_.units}, {"window", *options_.window}, {"updates", *options_.updates}};
}

}  // namespace inlier
