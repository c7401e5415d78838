#include "inlier/density/mixture_fit.hpp"

#include <algorithm>
#include <limits>

#include "inlier/core/error.hpp"
#include "wide_mixture.hpp"

namespace inlier {
namespace {

// The offset of each point from `origin`, the short way round.
Eigen::ArrayXd offsets(ConstRows points, int column, double origin, double period) {
  Eigen::ArrayXd result = points.col(column).cast<double>().array() - origin;
  if (period > 0) result -= period * (result / period).round();
  return result;
}

// A column that never moves gets 1.
Eigen::VectorXd column_variances(ConstRows points, std::span<const double> periods) {
  Eigen::VectorXd variances(points.cols());
  for (int j = 0; j < points.cols(); ++j) {
    const Eigen::ArrayXd values = offsets(points, j, points(0, j), periods[j]);
    const double variance = (values - values.mean()).square().mean();
    variances[j] = variance > 0 ? variance : 1;
  }
  return variances;
}

// k-means++: each centre is drawn in proportion to its squared distance from those before it,
// so the first k of them are a start for k units.
std::vector<Eigen::Index> draw_centres(ConstRows points, std::span<const double> periods,
                                       const Eigen::VectorXd& variances, int count, Rng& rng) {
  std::vector<Eigen::Index> centres = {rng.index(points.rows())};
  std::vector<double> nearest(points.rows(), std::numeric_limits<double>::infinity());
  std::vector<double> cumulative(points.rows());
  while (std::ssize(centres) < count) {
    double total = 0;
    for (Eigen::Index row = 0; row < points.rows(); ++row) {
      double squared = 0;
      for (int j = 0; j < points.cols(); ++j) {
        double offset = static_cast<double>(points(row, j)) - points(centres.back(), j);
        if (periods[j] > 0) offset = std::remainder(offset, periods[j]);
        squared += offset * offset / variances[j];
      }
      nearest[row] = std::min(nearest[row], squared);
      cumulative[row] = total += nearest[row];
    }
    if (total == 0) break;
    centres.push_back(std::ranges::lower_bound(cumulative, (1 - rng.uniform()) * total) -
                      cumulative.begin());
  }
  return centres;
}

struct Fitted {
  Mixture mixture;
  double bic = std::numeric_limits<double>::infinity();
};

Fitted fit_from(ConstRows points, std::span<const double> periods, const Eigen::VectorXd& variances,
                std::span<const Eigen::Index> centres, const MixtureFit& fit) {
  const Eigen::VectorXd floors = fit.floor * fit.floor * variances;
  Mixture mixture({floors.begin(), floors.end()}, {periods.begin(), periods.end()});
  // Units as narrow as the floor make the first step give each point to its nearest centre.
  for (const Eigen::Index centre : centres) {
    mixture.add({.mean = points.row(centre).cast<double>(),
                 .covariance = Eigen::MatrixXd::Zero(points.cols(), points.cols())});
  }
  const auto batch_step = [&] {
    return fit.rounds && points.cols() >= kWideColumns ? WideMixture::batch_step(mixture, points)
                                                       : mixture.batch_step(points);
  };
  double fitness = batch_step();
  for (int step = 1; step < fit.max_steps; ++step) {
    const double before = std::exchange(fitness, batch_step());
    if (step > 1 && fitness - before < fit.tolerance) break;
  }
  const auto rows = static_cast<double>(points.rows());
  const double parameters = mixture.size() * (points.cols() + 1.0) * (points.cols() + 2.0) / 2 - 1;
  return {std::move(mixture), parameters * std::log(rows) - 2 * rows * fitness};
}

}  // namespace

Mixture fit_mixture(ConstRows points, std::span<const double> periods, const MixtureFit& fit,
                    Rng& rng) {
  if (points.size() == 0 || !points.allFinite()) {
    throw InputError("a mixture needs at least one point, and no NaN or infinity.");
  }
  if (std::ssize(periods) != points.cols()) {
    throw InputError("a mixture needs a period for each of its {} columns.", points.cols());
  }
  const int most = fit.units.value_or(fit.max_units);
  if (most < 1 || most > Mixture::kMaxUnits) {
    throw InputError("a mixture holds from 1 to {} units, not {}.", Mixture::kMaxUnits, most);
  }
  const Eigen::VectorXd variances = column_variances(points, periods);
  const std::vector<Eigen::Index> centres = draw_centres(points, periods, variances, most, rng);
  if (fit.units) return fit_from(points, periods, variances, centres, fit).mixture;

  // One miss is forgiven: two units may fit a ring no better than one does.
  Fitted best;
  for (std::size_t size = 1, misses = 0; misses < 2; size *= 2) {
    const auto first = std::span(centres).first(std::min(size, centres.size()));
    Fitted next = fit_from(points, periods, variances, first, fit);
    misses = next.bic < best.bic ? 0 : misses + 1;
    if (misses == 0) best = std::move(next);
    if (size >= centres.size()) break;
  }
  return std::move(best.mixture);
}

}  // namespace inlier
