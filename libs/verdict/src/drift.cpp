#include "inlier/verdict/drift.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>

#include <nlohmann/json.hpp>
#include <numeric>
#include "inlier/report/text.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

constexpr int kSteps = FittedModels::kDriftSteps;
constexpr std::int64_t kMostStarts = 2000;
constexpr double kManyErrors = 2;
// A drift lasts. Under this share of the forecasts, misses by so many usual errors are rare events,
// such as a limit that was touched.
constexpr double kRare = 0.05;
constexpr double kWild = 8;
constexpr double kOtherGain = 0.17;
// A gain is reported only if the log pins it down to this, as one standard error.
constexpr double kSureGain = 0.05;
constexpr float kProbe = 0.1F;

// The rows that these forecasts read, each start's in a run of their own.
Dataset windows_at(const Dataset& logs, std::vector<std::int64_t>& starts, int window) {
  Dataset copy{.spec = logs.spec,
               .rows = Matrix(std::ssize(starts) * (window + kSteps), logs.rows.cols())};
  for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
    copy.rows.middleRows(i * (window + kSteps), window + kSteps) =
        logs.rows.middleRows(starts[i] - window + 1, window + kSteps);
    starts[i] = i * (window + kSteps) + window - 1;
  }
  return copy;
}

// A member with the logs' noise: the plant, if it has not changed.
class Unchanged final : public Dynamics {
 public:
  explicit Unchanged(const FittedModels& models)
      : member_(models.members().back()), noise_(models.dynamics->noise()) {}

  [[nodiscard]] int window() const override { return member_->window(); }
  void predict(const History& history, int first_lane, Rows next) const override {
    Matrix spread(next.rows(), next.cols());
    member_->predict_with_spread(history, first_lane, next, spread);
    for (int i = 0; i < next.rows(); ++i)
      next.row(i) += noise_.row(rng_.index(noise_.rows())).cwiseProduct(spread.row(i));
  }

 private:
  std::shared_ptr<const Dynamics> member_;
  const Matrix& noise_;
  mutable Rng rng_{0};
};

// Under another controller an unchanged plant can be harder to forecast: near an unstable point,
// or under actions on which the members disagree. So errors are measured by those to be expected
// on these very rows, where they exceed the usual ones.
std::vector<double> expected_errors(const FittedModels& models, const Dynamics& model,
                                    const Dataset& data, std::span<const std::int64_t> starts) {
  const Matrix apart = forecast_misses(Unchanged(models), data, starts, kSteps) -
                       forecast_misses(model, data, starts, kSteps);
  std::vector<double> errors = models.usual_errors;
  for (int j = 0; j < apart.cols(); ++j) {
    const double expected = apart.col(j).norm() / std::sqrt(apart.rows());
    errors[j] = std::max({errors[j], 1e-4 * data.spec.observations[j].deviation, expected});
  }
  return errors;
}

// The forecasts that count.
std::vector<int> without_rare_events(const Eigen::MatrixXd& misses) {
  std::vector<int> rows(misses.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto is_wild = [&](int row) { return (misses.row(row).array().abs() > kWild).any(); };
  if (std::ranges::count_if(rows, is_wild) < kRare * misses.rows()) std::erase_if(rows, is_wild);
  return rows;
}

Eigen::RowVectorXd error_ratios(const Drift& drift) {
  const std::vector<int> rows = without_rare_events(drift.misses);
  return drift.misses(rows, Eigen::placeholders::all).colwise().norm() / std::sqrt(rows.size());
}

}  // namespace

Drift::Drift(const FittedModels& models, const Dataset& logs)
    : starts(thinned(Anchors(whole(logs), models.window(), kSteps), kMostStarts)) {
  const Spec& spec = models.logs->spec;
  const auto rows = Anchors(whole(logs), models.window(), kSteps).size();
  if (rows < 2 * kSteps) {
    starts.clear();
    return;
  }
  std::vector<std::int64_t> places = starts;
  Dataset data = windows_at(logs, places, models.window());
  data.spec = spec;
  const std::shared_ptr<const Dynamics> model = mean_of(models.members(), spec);
  const std::vector<double> expected = expected_errors(models, *model, data, places);
  const auto measure = [&] {
    Eigen::MatrixXd result = forecast_misses(*model, data, places, kSteps).cast<double>();
    for (int j = 0; j < result.cols(); ++j) result.col(j) /= expected[j];
    return result;
  };
  misses = measure();

  // Each action may have gained a factor and an offset: regress the misses on the effects of those.
  const int m = spec.action_size();
  Eigen::MatrixXd effects(misses.size(), 2 * m);
  for (int k = 0; k < 2 * m; ++k) {
    auto action = data.rows.col(spec.state_size() + k % m);
    const Vector logged = action;
    const Variable& variable = spec.actions[k % m];
    if (k < m) {
      action.array() += kProbe * (logged.array() - static_cast<float>(variable.mean));
    } else {
      action.array() += kProbe * static_cast<float>(variable.deviation);
    }
    effects.col(k) = (misses - measure()).reshaped() / kProbe;
    action = logged;
  }
  // Forecasts that overlap share their errors, so they count as one.
  const double weight = std::min(1.0, static_cast<double>(rows) / kSteps / std::ssize(starts));
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(2 * m, 2 * m);
  const Eigen::MatrixXd spread =
      (weight * effects.transpose() * effects + identity).llt().solve(identity);
  const Eigen::VectorXd changes = spread * (weight * effects.transpose() * misses.reshaped());
  for (int j = 0; j < m; ++j) {
    if (spread(j, j) < kSureGain * kSureGain) gains[j] = 1 + changes[j];
  }
}

bool Drift::flagged() const {
  if (starts.empty()) return false;
  return !(error_ratios(*this).array() <= kManyErrors).all() ||
         std::ranges::any_of(
             gains, [](const auto& gain) { return std::abs(gain.second - 1) > kOtherGain; });
}

void Drift::judge(const Spec& spec, Verdict& verdict) const {
  if (starts.empty()) {
    return verdict.add(
        Status::caution,
        "The log is too short to test the world model on. Give a longer one, without gaps.");
  }
  Eigen::Index worst = 0;
  const double ratio = error_ratios(*this).maxCoeff(&worst);
  std::string finding = fmt::format("its {}-step error on {} is {} times the usual one", kSteps,
                                    spec.observations[worst].name, report::number(ratio, 2));
  if (const auto rare = misses.rows() - std::ssize(without_rare_events(misses)); rare > 0)
    finding += fmt::format(", apart from {} of {} forecasts that miss by far", rare, misses.rows());
  if (!flagged()) return verdict.add(Status::ok, "The world model still fits: " + finding + ".");
  for (const auto& [j, gain] : gains) {
    if (std::abs(gain - 1) <= kOtherGain) continue;
    finding += fmt::format(", and {} now has {} of its effect", spec.actions[j].name,
                           report::percent(gain));
  }
  verdict.add(Status::caution, "The plant has drifted from the world model: " + finding +
                                   ". Check the plant, or run again on newer logs.");
}

Json Drift::json(const Spec& spec) const {
  Json result = {{"flagged", flagged()}, {"error_ratio", Json::object()}, {"gain", Json::object()}};
  for (int j = 0; j < misses.cols(); ++j)
    result["error_ratio"][spec.observations[j].name] = error_ratios(*this)[j];
  for (const auto& [j, gain] : gains) result["gain"][spec.actions[j].name] = gain;
  return result;
}

}  // namespace inlier
