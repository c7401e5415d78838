#include "inlier/density/gmm_density.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "inlier/core/error.hpp"
#include "inlier/density/mixture_fit.hpp"
#include "inlier/density/mixture_graph.hpp"
#include "wide_mixture.hpp"

namespace inlier {
namespace {

// Far points stop here, so that float32 can hold and subtract their scores.
constexpr double kLeastLogDensity = -1e30;

// A query costs about units * columns^2, so wide points get fewer units.
constexpr int kQueryBudget = 16384;

// One row from each of `count` equal stretches, so that every part of the logs has its say.
Matrix sample(ConstRows points, Eigen::Index count, Rng& rng) {
  Matrix result(count, points.cols());
  for (Eigen::Index i = 0; i < count; ++i) {
    const Eigen::Index begin = i * points.rows() / count;
    result.row(i) = points.row(begin + rng.index((i + 1) * points.rows() / count - begin));
  }
  return result;
}

}  // namespace

void GmmDensity::Options::keys(Keys& key) {
  key("units", units, "Gaussians in the mixture; chosen by BIC when absent")
      .at_least(1)
      .at_most(Mixture::kMaxUnits);
  key("bandwidth", bandwidth, "A unit's least deviation, as a share of each column's")
      .at_least(1e-4)
      .at_most(100);
  key("max_rows", max_rows, "Fit on a seeded sample of at most this many rows").at_least(1);
}

void GmmDensity::fit(ConstRows points, std::span<const double> periods, Rng& rng) {
  const auto affordable = kQueryBudget / std::max<Eigen::Index>(points.cols() * points.cols(), 1);
  const MixtureFit fit{.units = options_.units,
                       .max_units = std::clamp(static_cast<int>(affordable) / 8 * 8, 8, 64),
                       .floor = options_.bandwidth,
                       .rounds = true};
  const Eigen::Index rows = std::min<Eigen::Index>(points.rows(), options_.max_rows);
  mixture_ = fit_mixture(sample(points, rows, rng), periods, fit, rng);
  prepare_queries();
}

void GmmDensity::prepare_queries() {
  wide_ = mixture_.dimensions() >= kWideColumns ? std::make_shared<WideMixture>(mixture_) : nullptr;
}

void GmmDensity::checkpoint(Checkpoint& keep) {
  keep("mixture", mixture_);
  if (keep.restoring()) prepare_queries();
}

void GmmDensity::log_density(ConstRows points, std::span<float> out) const {
  log_density_up_to(points, HUGE_VALF, out);
}

void GmmDensity::log_density_up_to(ConstRows points, float enough, std::span<float> out) const {
  if (wide_) {
    if (points.cols() != mixture_.dimensions())
      throw InputError("the mixture has {} columns, not {}.", mixture_.dimensions(), points.cols());
    Matrix shares;
    Eigen::ArrayXf::Map(out.data(), points.rows()) =
        wide_->log_density(points, shares).max(kLeastLogDensity).cast<float>();
    return;
  }
  for (Eigen::Index row = 0; row < points.rows(); ++row) {
    out[row] = static_cast<float>(
        std::max(mixture_.log_density(row_span(points, row), enough), kLeastLogDensity));
  }
}

graph::Value GmmDensity::describe(graph::Value point) const {
  point.graph().add_weights(log_density_weights(mixture_, "density_mixture"));
  return describe_fitted(point);
}

graph::Value GmmDensity::describe_fitted(graph::Value point) {
  return max(describe_log_density(point, "density_mixture"), kLeastLogDensity);
}

Json GmmDensity::choices() const { return {{"units", mixture_.size()}}; }

}  // namespace inlier
