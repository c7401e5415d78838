#include "inlier/density/kde.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "kde_grid.hpp"
#include "kde_tree.hpp"

namespace inlier {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kTreeTolerance = 0.8 * Kde::kErrorNats;  // The rest is for rounding.

// The root mean variance of the axes that do not wrap; without any, the circles' radius.
double spread(ConstRows points, std::span<const double> periods) {
  double squares = 0;
  double terms = 0;
  for (Eigen::Index axis = 0; axis < points.cols(); ++axis) {
    if (periods[axis] > 0) continue;
    const Eigen::ArrayXd values = points.col(axis).cast<double>();
    squares += (values - values.mean()).square().sum();
    terms += static_cast<double>(values.size() - 1);
  }
  if (squares > 0) return std::sqrt(squares / terms);
  const double longest = std::ranges::max(periods);
  return longest > 0 ? longest / kTurn : 1;
}

// log of the kernel's integral over the axes themselves. The paper's normalisation, over the
// (cos, sin) plane, would reward a small bandwidth for no gain in fit.
double log_kernel_volume(std::span<const double> periods, double bandwidth) {
  double total = 0;
  for (const double period : periods) {
    const double radius = period / kTurn;
    double length = std::sqrt(kTurn) * bandwidth;
    if (period > 0 && bandwidth > radius / 20) {  // Any narrower, and the circle is as a line.
      constexpr int kSteps = 256;
      length = 0;
      for (int i = 0; i < kSteps; ++i) {
        const double drop = std::pow(radius / bandwidth, 2) * (1 - std::cos(kTurn * i / kSteps));
        length += std::exp(-drop) * period / kSteps;
      }
    }
    total += std::log(length);
  }
  return total;
}

// The likeliest of `scott` times 1/16 to 4. Folds are runs of points, because a point's neighbours
// in time nearly repeat it.
double cross_validate(ConstRows points, std::span<const double> periods, double scott, Rng& rng) {
  constexpr int kFolds = 5;
  constexpr Eigen::Index kQueriesPerFold = 2000;
  constexpr double kTolerance = 1e-5;  // Good candidates differ by under 1e-3 nats a point.
  if (points.rows() < kFolds) return scott;
  const Eigen::ArrayXd candidates = scott * Eigen::pow(2.0, Eigen::ArrayXd::LinSpaced(13, -4, 2));
  Eigen::ArrayXd scores = Eigen::ArrayXd::Zero(candidates.size());
  for (int fold = 0; fold < kFolds; ++fold) {
    const Eigen::Index begin = points.rows() * fold / kFolds;
    const Eigen::Index held = points.rows() * (fold + 1) / kFolds - begin;
    Matrix kept(points.rows() - held, points.cols());
    kept.topRows(begin) = points.topRows(begin);
    kept.bottomRows(kept.rows() - begin) = points.bottomRows(kept.rows() - begin);
    const KdeTree tree(kept, periods, scott);

    const Eigen::Index queries = std::min(held, kQueriesPerFold);
    const Eigen::Index stride = held / queries;
    for (Eigen::Index i = 0; i < queries; ++i) {
      const auto point = row_span(points, begin + i * held / queries + rng.index(stride));
      scores += candidates.unaryExpr(
          [&](double width) { return tree.log_sum(point, width, kTolerance); });
    }
    scores -= static_cast<double>(queries) *
              candidates.unaryExpr([&](double width) { return log_kernel_volume(periods, width); });
  }
  Eigen::Index best = 0;
  scores.maxCoeff(&best);
  return candidates[best];
}

}  // namespace

double scott_bandwidth(std::int64_t points, std::int64_t dimensions) {
  return std::pow(static_cast<double>(points), -1 / static_cast<double>(dimensions + 4));
}

void Kde::Options::keys(Keys& key) {
  Json value = rule == Rule::scott ? "scott" : "cross-validated";
  if (bandwidth) value = *bandwidth;
  const Keys::Key read = key("bandwidth", value,
                             "The kernel's width, in standard deviations (radians for an angle); "
                             "or the rule that chooses it, scott or cross-validated");
  if (value.is_number()) {
    read.at_least(1e-6).at_most(1e6);
    bandwidth = value.get<double>();
  } else if (value.is_string()) {
    read.one_of({"scott", "cross-validated"});
    bandwidth.reset();
    rule = value == "scott" ? Rule::scott : Rule::cross_validated;
  } else {
    throw InputError(R"({}: expected a number, "scott" or "cross-validated".)",
                     key.path_of("bandwidth"));
  }
}

Kde::Kde(Options options) : options_(options) {}

Kde::~Kde() = default;

void Kde::fit(ConstRows points, std::span<const double> periods, Rng& rng) {
  if (points.size() == 0 || !points.allFinite()) {
    throw InputError("a KDE needs at least one point, and only finite ones.");
  }
  if (points.rows() > kMostPoints) {
    throw InputError("a KDE takes at most {} points, but was given {}. Fit it on a sample.",
                     kMostPoints, points.rows());
  }
  points_ = points;
  periods_.assign(periods.begin(), periods.end());
  if (options_.bandwidth) {
    bandwidth_ = *options_.bandwidth;
  } else {
    bandwidth_ = spread(points, periods) * scott_bandwidth(points.rows(), points.cols());
    if (options_.rule == Rule::cross_validated) {
      bandwidth_ = cross_validate(points, periods, bandwidth_, rng);
    }
  }
  index();
}

void Kde::index() {
  tree_ = std::make_unique<KdeTree>(points_, periods_, bandwidth_);
  grid_ = KdeGrid::of(points_, periods_, bandwidth_);
}

double Kde::log_lone_peak() const {
  const auto circles = std::ranges::count_if(periods_, [](double period) { return period > 0; });
  return -std::log(static_cast<double>(points_.rows())) -
         static_cast<double>(points_.cols() + circles) * std::log(std::sqrt(kTurn) * bandwidth_);
}

void Kde::log_density(ConstRows points, std::span<float> out) const {
  const double log_peak = log_lone_peak();
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    const auto point = row_span(points, i);
    if (!std::ranges::all_of(point, [](float value) { return std::isfinite(value); })) {
      out[i] = -std::numeric_limits<float>::infinity();
      continue;
    }
    const double sum = grid_ ? grid_->sum(point) : 0;
    const double log_sum =
        sum > 0 ? std::log(sum) : tree_->log_sum(point, bandwidth_, kTreeTolerance);
    out[i] = static_cast<float>(log_peak + log_sum);
  }
}

// The exact sum. An axis that wraps is a circle, and distances along it are chords.
graph::Value Kde::describe(graph::Value point) const {
  graph::Graph& graph = point.graph();
  const auto squared_gaps = [&](int axis) {
    const graph::Value gaps = graph.constant(points_.col(axis).transpose()) - point.col(axis);
    const double diameter = periods_[axis] / std::numbers::pi;
    return square(diameter > 0 ? sin(gaps / diameter) * diameter : gaps);
  };
  graph::Value distances = squared_gaps(0);
  for (int axis = 1; axis < point.cols(); ++axis) distances = distances + squared_gaps(axis);
  const graph::Value total = log_sum_exp(distances * (-0.5 / (bandwidth_ * bandwidth_)));
  return max(total + log_lone_peak(), std::numeric_limits<float>::lowest());
}

Json Kde::choices() const { return {{"bandwidth", bandwidth_}}; }

void Kde::checkpoint(Checkpoint& keep) {
  keep("points", points_);
  keep("periods", periods_);
  keep("bandwidth", bandwidth_);
  if (keep.restoring() && points_.size() > 0) index();
}

}  // namespace inlier
