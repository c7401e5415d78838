#include "inlier/world_model/input_tests.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>

#include "inlier/loops/identify.hpp"
#include "inlier/world_model/folds.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/taps.hpp"

namespace inlier {
namespace {

constexpr Memory kObserved{.count = 6, .rows = 24};
constexpr std::array kInputEdges = {0, 1, 3, 7, 14, 24};
constexpr int kInputBlocks = kInputEdges.size() - 1;
constexpr int kShortestDeadTime = 4;  // Any window covers less.
constexpr int kMostColumns = 24;
constexpr std::int64_t kMostValues = 200'000;  // In a regression's matrix.
// Gains in log-likelihood, times two: one that hundreds of tries do not reach by chance, and one
// that a single try often does.
constexpr double kBeyondChance = 50;
constexpr double kWithinChance = 6;

// The regression of each observation's change on the observations' own past and on given inputs.
class Regression {
 public:
  Regression(const Dataset& data, const Part& part, int reach)
      : data_(data),
        rows_(thinned(Anchors(part, reach + kObserved.rows, 1),
                      kMostValues / (kObserved.count * data.spec.width()))) {
    const int n = data.spec.observation_size();
    const int width = data.spec.width();
    std::vector<Tap> taps = make_taps(data, part, kObserved, {});
    std::erase_if(taps, [&](const Tap& tap) { return tap.column >= n; });
    past_.resize(std::ssize(rows_), std::ssize(taps));
    changes_.resize(past_.rows(), n);
    std::vector<double> values;
    for (int i = 0; i < past_.rows(); ++i) {
      unwrap(data.window(rows_[i] + 1, kObserved.rows + 1), data.spec, values);
      const double* newest = &values[values.size() - 2 * width];
      for (int k = 0; k < past_.cols(); ++k) past_(i, k) = taps[k].read(newest, width);
      for (int j = 0; j < n; ++j)
        changes_(i, j) = (newest[width + j] - newest[j]) / data.spec.observations[j].deviation;
    }
  }

  [[nodiscard]] double rows() const { return static_cast<double>(rows_.size()); }

  // [rows, kInputBlocks]: a column's means over blocks that begin `delay` rows back.
  [[nodiscard]] Eigen::MatrixXd blocks(int column, int delay) const {
    const Variable& variable = data_.spec.column(column);
    Eigen::MatrixXd result(past_.rows(), kInputBlocks);
    for (int i = 0; i < result.rows(); ++i) {
      for (int k = 0; k < kInputBlocks; ++k) {
        double sum = 0;
        for (int back = kInputEdges[k]; back < kInputEdges[k + 1]; ++back)
          sum += data_.rows(rows_[i] - delay - back, column) - variable.mean;
        result(i, k) = sum / (kInputEdges[k + 1] - kInputEdges[k]) / variable.deviation;
      }
    }
    return result;
  }

  // Takes every input but `left_out` as known, at its delay.
  void allow_for(std::span<const int> delays, int left_out) {
    known_ = past_;
    for (int column = data_.spec.observation_size(); column < data_.spec.width(); ++column) {
      if (column == left_out) continue;
      known_.conservativeResize(Eigen::NoChange, known_.cols() + kInputBlocks);
      known_.rightCols(kInputBlocks) = blocks(column, delays[column]);
    }
    factors_ = factorised(known_);
    unexplained_ = remainder(changes_, known_, factors_);
  }

  // Twice the log-likelihood that `more` regressors add, for each row.
  [[nodiscard]] double gain(const Eigen::MatrixXd& more) const {
    constexpr double kRounding = 1e-12;
    const Eigen::MatrixXd fresh = remainder(more, known_, factors_);
    const Eigen::MatrixXd left = remainder(unexplained_, fresh, factorised(fresh));
    double sum = 0;
    for (int j = 0; j < left.cols(); ++j) {
      sum += std::log((unexplained_.col(j).squaredNorm() + kRounding * rows()) /
                      (left.col(j).squaredNorm() + kRounding * rows()));
    }
    return sum;
  }

 private:
  using Factors = Eigen::LLT<Eigen::MatrixXd>;

  static Factors factorised(const Eigen::MatrixXd& regressors) {
    constexpr double kRidge = 1e-9;
    Eigen::MatrixXd gram = regressors.transpose() * regressors;
    gram.diagonal().array() += kRidge * static_cast<double>(regressors.rows());
    return Factors(gram);
  }

  static Eigen::MatrixXd remainder(const Eigen::MatrixXd& values, const Eigen::MatrixXd& regressors,
                                   const Factors& factors) {
    Eigen::MatrixXd weights = regressors.transpose() * values;
    factors.solveInPlace(weights);
    return values - regressors * weights;
  }

  const Dataset& data_;
  std::vector<std::int64_t> rows_;
  Eigen::MatrixXd past_;
  Eigen::MatrixXd changes_;
  Eigen::MatrixXd known_;
  Factors factors_;
  Eigen::MatrixXd unexplained_;
};

bool has_room(const Dataset& data, const Part& part, int reach) {
  constexpr int kRowsForARegressor = 5;
  const std::int64_t rows = Anchors(part, reach + kObserved.rows, 1).size();
  return data.spec.width() <= kMostColumns && 2 * rows >= Anchors(part, 1, 1).size() &&
         rows >= kRowsForARegressor * kObserved.count * data.spec.width();
}

int dead_time_of(const Regression& regression, int column, int reach) {
  std::vector<int> delays;
  std::vector<double> gains;
  for (int delay = 0; delay <= reach; delay += 1 + delay / 24) {
    delays.push_back(delay);
    gains.push_back(regression.rows() * regression.gain(regression.blocks(column, delay)));
  }
  // Where an input matters much, so do small faults of the regression, which are no dead time.
  constexpr double kClearShare = 0.2;
  const double best = std::ranges::max(gains);
  if (!(best - gains.front() > std::max(kBeyondChance, kClearShare * best))) return 0;
  const auto first =
      std::ranges::find_if(gains, [&](double gain) { return gain >= best - kWithinChance; });
  const int delay = delays[first - gains.begin()];
  return delay < kShortestDeadTime ? 0 : delay;
}

}  // namespace

std::vector<int> find_dead_times(const Dataset& data, const Part& part) {
  const Spec& spec = data.spec;
  std::vector<int> delays(spec.width());
  int reach = kLongestDeadTime;
  while (reach > 0 && !has_room(data, part, reach)) reach = reach * 7 / 8;
  if (reach == 0) return delays;
  Regression regression(data, part, reach);
  // An input that is not yet at its delay is noise to the others, so those found get a second look.
  for (int pass = 0; pass < 2; ++pass) {
    for (int column = spec.observation_size(); column < spec.width(); ++column) {
      if (spec.column(column).angle) continue;
      regression.allow_for(delays, column);
      delays[column] = dead_time_of(regression, column, reach);
    }
    if (std::ranges::max(delays) == 0 || spec.width() - spec.observation_size() == 1) break;
  }
  return delays;
}

bool is_ruled_by_a_loop(const Dataset& data, const Part& part) {
  constexpr std::int64_t kMostRows = 200'000;
  constexpr double kMostUnexplained = 0.6;
  return std::ranges::any_of(
      identify_loops(excerpt(data, part, 1, kMostRows).first),
      [](const LoggedLoop& loop) { return loop.unexplained < kMostUnexplained; });
}

bool is_closed_loop(const Dataset& data, const Part& part) {
  constexpr double kClearFeedback = 0.1;  // Roughly the share of the noise that actions betray.
  // Logs that cannot show it are taken to be, which is the safer mistake.
  if (!has_room(data, part, 0) || is_ruled_by_a_loop(data, part)) return true;
  const Spec& spec = data.spec;
  Regression regression(data, part, 0);
  regression.allow_for(std::vector<int>(spec.width()), -1);
  Eigen::MatrixXd next(static_cast<Eigen::Index>(regression.rows()), spec.action_size());
  for (int j = 0; j < spec.action_size(); ++j)
    next.col(j) = regression.blocks(spec.state_size() + j, -1).col(0);
  return regression.gain(next) > std::max(kClearFeedback, kBeyondChance / regression.rows());
}

}  // namespace inlier
