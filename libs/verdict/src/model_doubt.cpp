#include "inlier/verdict/model_doubt.hpp"

#include <algorithm>

#include "inlier/core/statistics.hpp"
#include "inlier/kernels/products.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lag_basis.hpp"

namespace inlier {
namespace {

using kernels::view_of;

constexpr int kMostLagFeatures = 128;
constexpr int kLongWindow = 32;
constexpr int kWaves = 96;
constexpr std::int64_t kMostRows = 8192;
constexpr std::int64_t kComparedRows = 1024;
constexpr double kReach = 1.96;
constexpr double kRounding = 1e-3;        // Of the plant's own one-step changes.
constexpr double kLargestCorrection = 3;  // In the plant's own one-step changes.
constexpr double kMostLaneInfluence = 3;  // Over the median's. A few rollouts are all but chaotic.

History history_at(const Dataset& data, std::span<const std::int64_t> rows, int window) {
  History history(data.spec, static_cast<int>(rows.size()), window);
  for (int i = 0; i < history.lanes(); ++i)
    copy_padded(data, rows[i], window, history.rewrite(i, window).data());
  return history;
}

// [rows, n]: `later` less the newest observations.
Eigen::MatrixXd changes(const Spec& spec, const History& history, ConstRows later) {
  Eigen::MatrixXd result(history.lanes(), spec.observation_size());
  for (int i = 0; i < result.rows(); ++i) {
    for (int j = 0; j < result.cols(); ++j)
      result(i, j) = difference(spec.observations[j], later(i, j), history.state(i)[j]);
  }
  return result;
}

Eigen::MatrixXd forecast_changes(const Dynamics& model, const Spec& spec, const History& history) {
  Matrix next(history.lanes(), spec.observation_size());
  model.predict(history, 0, next);
  return changes(spec, history, next);
}

Eigen::ArrayXd mean_squares(const Eigen::MatrixXd& values) {
  return values.array().square().colwise().mean();
}

// The mean square of the best fit of `values` by `features`, whose mean Gram matrix is `gram`.
Eigen::ArrayXd explained(const Eigen::MatrixXd& gram, const Eigen::MatrixXd& features,
                         const Eigen::MatrixXd& values) {
  constexpr double kRidge = 1e-6;
  const Eigen::MatrixXd moments = features.transpose() * values / features.rows();
  const Eigen::MatrixXd ridged =
      gram + kRidge * Eigen::MatrixXd::Identity(gram.rows(), gram.cols());
  return moments.cwiseProduct(ridged.llt().solve(moments)).colwise().sum();
}

// The members' variance about their mean. They share their family and most of their rows, so they
// are nearer to one another than to the plant: all of it is taken to lie along the worst direction.
Eigen::ArrayXd scatter_of(const WorldModel::Members& members, const Spec& spec,
                          const History& history) {
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(history.lanes(), spec.observation_size());
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(sum.cols());
  for (const auto& member : members) {
    const Eigen::MatrixXd own = forecast_changes(*member, spec, history);
    sum += own;
    squares += mean_squares(own);
  }
  const auto count = static_cast<double>(members.size());
  return (squares - mean_squares(sum) / count).max(0) / std::max(count - 1, 1.0);
}

// Whether a member's errors are only rounding.
bool is_exact(const FittedModels& models, const Part& part) {
  const Dataset& data = *models.logs;
  const auto rows = thinned(Anchors(part, models.window(), 1), kMostRows);
  const auto squares = [&](const Dynamics& model) {
    return mean_squares(forecast_misses(model, data, rows, 1).cast<double>());
  };
  return (squares(*models.scoring_members().front()) <
          kRounding * kRounding * squares(*no_change()))
      .all();
}

}  // namespace

class ModelDoubt::Corrected final : public Dynamics {
 public:
  // `noise` [n] is the share of each observation's noise that is left.
  Corrected(const ModelDoubt& doubt, std::shared_ptr<const Dynamics> member, Correction correction,
            Vector noise)
      : doubt_(doubt),
        member_(std::move(member)),
        correction_(std::move(correction)),
        noise_(std::move(noise)) {}

  [[nodiscard]] int window() const override { return std::max(member_->window(), doubt_.window_); }
  void predict(const History& history, int first_lane, Rows next) const override {
    Matrix spread(next.rows(), next.cols());
    predict_with_spread(history, first_lane, next, spread);
  }
  void predict_with_spread(const History& history, int first_lane, Rows next,
                           Rows spread) const override {
    member_->predict_with_spread(history, first_lane, next, spread);
    const Matrix shift =
        doubt_.features(history, first_lane, static_cast<int>(next.rows())) * correction_;
    for (int j = 0; j < next.cols(); ++j) {
      const float largest = doubt_.columns_[j].largest;
      next.col(j) += shift.col(j).cwiseMax(-largest).cwiseMin(largest);
      spread.col(j) *= noise_[j];
    }
  }

 private:
  const ModelDoubt& doubt_;
  std::shared_ptr<const Dynamics> member_;
  Correction correction_;
  Vector noise_;
};

ModelDoubt::ModelDoubt(const FittedModels& models, const Part& part, Actions actions)
    : spec_(models.logs->spec),
      is_exact_(is_exact(models, part)),
      // An exact model of excited logs has missed no older row. Those rows follow from one another,
      // so the padding before an episode would be unlike all logs, and any error possible there.
      window_(is_exact_ && actions == Actions::excited
                  ? models.window()
                  : std::max(models.window(),
                             std::min(candidate_windows(*models.logs, part).back(), kLongWindow))),
      lags_(spec_, LagBlocks::growing(window_, Encoder(spec_).size(), kMostLagFeatures)) {
  const Dataset& data = *models.logs;
  const std::vector<std::int64_t> all = anchors(part, models.starts_from_rest() ? 1 : window_, 1);
  basis_ = lag_basis(data, all, lags_.blocks());
  // Half of the waves run along the newest row alone, where most plants are nonlinear.
  Rng rng = Rng(models.settings.seed).fork("doubt");
  frequencies_.setZero(basis_.cols(), kWaves);
  phases_.resize(kWaves);
  for (int wave = 0; wave < kWaves; ++wave) {
    const Eigen::Index seen = wave % 2 == 0 ? lags_.encoder().size() : basis_.cols();
    for (int i = 0; i < seen; ++i)
      frequencies_(i, wave) = static_cast<float>(rng.normal() / std::sqrt(seen));
    phases_[wave] = static_cast<float>(rng.uniform(0, 2 * std::numbers::pi));
  }

  // Even steps could fall in with a cycle of the plant.
  std::vector<std::int64_t> rows = all;
  rng.shuffle(std::span(rows));
  rows.resize(std::min<std::size_t>(rows.size(), kMostRows));
  const History history = history_at(data, rows, window_);
  const Eigen::MatrixXd seen = features(history, 0, history.lanes()).cast<double>();
  gram_ = seen.transpose() * seen / seen.rows();
  std::vector<std::int64_t> later = rows;
  for (std::int64_t& row : later) ++row;
  const Eigen::MatrixXd logged =
      changes(spec_, history, Matrix(data.rows(later, Eigen::placeholders::all)));
  const std::shared_ptr<const Dynamics> member = models.scoring_members().front();
  const Eigen::MatrixXd forecast = forecast_changes(*member, spec_, history);

  const Eigen::Index linear = basis_.cols() + 1;
  const Eigen::ArrayXd moves = mean_squares(logged);
  const Eigen::ArrayXd bends =
      mean_squares(forecast) -
      explained(gram_.topLeftCorner(linear, linear), seen.leftCols(linear), forecast);
  const Eigen::ArrayXd misses = mean_squares(logged - forecast);
  // What the features still explain of the errors, beyond chance, is an effect that was missed.
  const double chance = static_cast<double>(seen.cols()) / static_cast<double>(seen.rows());
  const Eigen::ArrayXd fitted = explained(gram_, seen, logged - forecast);
  // An exact model leaves only rounding, and a fit to that is wild wherever the logs are thin.
  const Eigen::ArrayXd missed = (fitted - chance * misses).max(0) * (is_exact_ ? 0.0 : 1.0);
  const Eigen::MatrixXd moments = seen.transpose() * (logged - forecast) / seen.rows();
  Correction mending = no_correction();
  Vector noise_left(spec_.observation_size());
  rows.resize(std::min<std::size_t>(rows.size(), kComparedRows));
  const Eigen::ArrayXd scatter =
      scatter_of(models.members(), spec_, history_at(data, rows, window_));

  for (int j = 0; j < spec_.observation_size(); ++j) {
    const double least = std::pow(1e-6 * spec_.observations[j].deviation, 2);
    const double noise = std::max(misses[j], least);
    Column column{.noise = std::sqrt(noise),
                  .sampling = 1 / static_cast<double>(all.size()),
                  .bias = actions == Actions::confounded ? 1 : std::min(scatter[j] / noise, 1.0),
                  .prior_precision = Eigen::VectorXd(seen.cols()),
                  .largest = static_cast<float>(kLargestCorrection * std::sqrt(moves[j]))};
    const double curved = std::max(bends[j], 0.0) + noise * (column.bias + chance);
    column.prior_precision.head(linear).setConstant(noise / std::max(moves[j], least));
    column.prior_precision.tail(kWaves).setConstant(noise / curved * kWaves / 2);
    const double variance = 1 / static_cast<double>(seen.rows());
    const double real_share = missed[j] > 0 ? missed[j] / fitted[j] : 0;
    mending.col(j) =
        (real_share / variance * precision(column, variance).solve(moments.col(j))).cast<float>();
    noise_left[j] = static_cast<float>(std::sqrt(1 - missed[j] / noise));
    columns_.push_back(std::move(column));
  }
  mended_ = std::make_shared<Corrected>(*this, member, std::move(mending), std::move(noise_left));
}

Matrix ModelDoubt::features(const History& history, int first_lane, int count) const {
  const Matrix sums = lags_.encode(history, first_lane, count);
  const auto lags = static_cast<int>(basis_.cols());
  Matrix result(count, lags + 1 + kWaves);
  const kernels::View lagged = view_of(result).slice_cols(0, lags);
  kernels::multiply(view_of(sums), view_of(basis_), lagged);
  result.col(lags).setOnes();
  kernels::multiply(lagged, view_of(frequencies_), view_of(result).slice_cols(lags + 1, kWaves),
                    {.bias = phases_.data()});
  result.rightCols(kWaves) = result.rightCols(kWaves).array().cos();
  return result;
}

ModelDoubt::Correction ModelDoubt::no_correction() const {
  return Matrix::Zero(gram_.rows(), spec_.observation_size());
}

Eigen::LLT<Eigen::MatrixXd> ModelDoubt::precision(const Column& column, double variance) const {
  Eigen::MatrixXd sum = gram_ / variance;
  sum.diagonal() += column.prior_precision;
  return sum.llt();
}

ModelDoubt::Correction ModelDoubt::most_harmful(const std::vector<Correction>& slopes) const {
  const auto lanes = std::ssize(slopes);
  std::vector<Eigen::MatrixXd> solved;  // By observation: [features, lanes].
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(lanes, lanes);
  for (int j = 0; j < std::ssize(columns_); ++j) {
    const Column& column = columns_[j];
    Eigen::MatrixXd own(gram_.rows(), lanes);
    for (int lane = 0; lane < lanes; ++lane)
      own.col(lane) = column.noise * slopes[lane].col(j).cast<double>();
    own = own.array().isFinite().select(own, 0);
    solved.emplace_back(
        precision(column, column.sampling + column.bias / (kReach * kReach)).solve(own));
    products.noalias() += own.transpose() * solved.back();
  }
  const Eigen::ArrayXd sizes = products.diagonal().array().max(0).sqrt();
  const double most = kMostLaneInfluence * quantile({sizes.begin(), sizes.end()}, 0.5);
  const Eigen::VectorXd weights = (sizes > most).select(most / sizes, 1);
  const double square = weights.dot(products * weights);
  Correction result = no_correction();
  for (int j = 0; square > 0 && j < result.cols(); ++j) {
    result.col(j) =
        (kReach * columns_[j].noise / std::sqrt(square) * (solved[j] * weights)).cast<float>();
  }
  return result;
}

ModelDoubt::Correction ModelDoubt::drawn(Rng& rng) const {
  Correction result = no_correction();
  for (int j = 0; j < result.cols(); ++j) {
    const Column& column = columns_[j];
    Eigen::VectorXd draw(result.rows());
    for (double& value : draw) value = rng.normal();
    const double variance = column.sampling + column.bias / static_cast<double>(draw.size());
    result.col(j) =
        (column.noise * precision(column, variance).matrixU().solve(draw)).cast<float>();
  }
  return result;
}

std::shared_ptr<const Dynamics> ModelDoubt::corrected(std::shared_ptr<const Dynamics> member,
                                                      Correction correction) const {
  return std::make_shared<Corrected>(*this, std::move(member), std::move(correction),
                                     Vector::Ones(spec_.observation_size()));
}

bool rules_out_models(const Verdict& checks) {
  return std::ranges::any_of(checks.reasons, [](const Verdict::Reason& reason) {
    return !reason.provisional && reason.status == Status::do_not_deploy;
  });
}

ModelDoubt::Actions actions_in(const Verdict& checks) {
  const auto is_fixed_law = [](const Verdict::Reason& reason) {
    return reason.provisional && reason.status == Status::do_not_deploy;
  };
  return std::ranges::any_of(checks.reasons, is_fixed_law) ? ModelDoubt::Actions::confounded
                                                           : ModelDoubt::Actions::excited;
}

}  // namespace inlier
