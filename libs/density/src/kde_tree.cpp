#include "kde_tree.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kde_leaf.hpp"

namespace inlier {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr double kFarthest = 1e16;  // Squares summed over thousands of axes still fit a float.

using Coordinates = Eigen::Map<const Eigen::ArrayXf>;

}  // namespace

struct KdeTree::Search {
  std::span<const float> query;
  float rate;
  double tolerance;
  KernelSum sum{std::numeric_limits<float>::max(), 0};
  double skipped = 0;  ///< An upper bound, on the scale of `sum.relative`.
  double settled = 0;  ///< Points summed or skipped.
};

KdeTree::KdeTree(ConstRows points, std::span<const double> periods, double scale)
    : periods_(periods.begin(), periods.end()),
      magnification_(std::exp2(-std::ilogb(scale))),
      width_(points.cols() + std::ranges::count_if(periods, [](double p) { return p > 0; })) {
  Matrix embedded(points.rows(), width_);
  for (Eigen::Index i = 0; i < points.rows(); ++i) embed(row_span(points, i), &embedded(i, 0));
  std::vector<std::int32_t> rows(points.rows());
  std::iota(rows.begin(), rows.end(), 0);
  leaves_.reserve((points.rows() + kLeafPoints) * width_);
  build(embedded, rows);
}

void KdeTree::embed(std::span<const float> point, float* out) const {
  const auto put = [&](double value) {
    *out++ = static_cast<float>(std::clamp(value * magnification_, -kFarthest, kFarthest));
  };
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (const double radius = periods_[axis] / (2 * std::numbers::pi); radius > 0) {
      put(radius * std::cos(point[axis] / radius));
      put(radius * std::sin(point[axis] / radius));
    } else {
      put(point[axis]);
    }
  }
}

void KdeTree::build(const Matrix& points, std::span<std::int32_t> rows) {
  Eigen::ArrayXf low = Eigen::ArrayXf::Constant(width_, kInfinity);
  Eigen::ArrayXf high = -low;
  for (const std::int32_t row : rows) {
    low = low.min(Coordinates(&points(row, 0), width_));
    high = high.max(Coordinates(&points(row, 0), width_));
  }
  boxes_.insert(boxes_.end(), low.begin(), low.end());
  boxes_.insert(boxes_.end(), high.begin(), high.end());
  const std::size_t node = nodes_.size();
  const auto leaf = static_cast<std::int32_t>(std::ssize(leaves_) / (width_ * kLeafPoints));
  nodes_.push_back({static_cast<std::int32_t>(rows.size()), 0, leaf});

  if (rows.size() <= kLeafPoints) {
    for (std::int64_t axis = 0; axis < width_; ++axis) {
      for (const std::int32_t row : rows) leaves_.push_back(points(row, axis));
      leaves_.insert(leaves_.end(), kLeafPoints - rows.size(), kInfinity);
    }
    return;
  }
  Eigen::Index widest = 0;
  (high - low).maxCoeff(&widest);
  // Every leaf but the last is full.
  const auto half = (std::ssize(rows) + kLeafPoints - 1) / kLeafPoints / 2 * kLeafPoints;
  std::ranges::nth_element(rows, rows.begin() + half, {},
                           [&](std::int32_t row) { return points(row, widest); });
  build(points, rows.first(half));
  nodes_[node].second = static_cast<std::int32_t>(nodes_.size());
  build(points, rows.subspan(half));
}

float KdeTree::squared_gap(std::int32_t node, std::span<const float> query) const {
  const Coordinates low(&boxes_[2 * width_ * node], width_);
  const Coordinates high(low.data() + width_, width_);
  const Coordinates point(query.data(), width_);
  return (low - point).max(point - high).max(0.0F).square().sum();
}

void KdeTree::visit(std::int32_t node, float gap, Search& search) const {
  const Node& box = nodes_[node];
  KernelSum& sum = search.sum;
  // Very far away every box is equally near to float's precision, and none would be skipped.
  constexpr float kResolution = 1e-6F;
  if (const float lead = sum.nearest * (1 - kResolution) - gap; lead < 0) {
    const double most = box.points * std::exp(static_cast<double>(search.rate) * lead);
    // Each point brings an equal part of the allowance; what it does not use is left to others.
    const double allowance = search.tolerance * (search.settled + box.points) / nodes_[0].points;
    if (search.skipped + most <= allowance * sum.relative) {
      search.skipped += most;
      search.settled += box.points;
      return;
    }
  }
  if (box.second == 0) {
    const float before = sum.nearest;
    add_leaf(&leaves_[box.leaf * width_ * kLeafPoints], search.query, search.rate, sum);
    if (sum.nearest < before) {
      search.skipped *= std::exp(static_cast<double>(search.rate) * (sum.nearest - before));
    }
    search.settled += box.points;
    return;
  }
  std::pair nearer(squared_gap(node + 1, search.query), node + 1);
  std::pair farther(squared_gap(box.second, search.query), box.second);
  if (farther < nearer) std::swap(nearer, farther);
  visit(nearer.second, nearer.first, search);
  visit(farther.second, farther.first, search);
}

double KdeTree::log_sum(std::span<const float> point, double bandwidth, double tolerance) const {
  std::vector<float> query(width_);
  embed(point, query.data());
  const double rate = 0.5 / std::pow(bandwidth * magnification_, 2);
  Search search{query, static_cast<float>(rate), tolerance};
  visit(0, 0, search);
  return std::log(search.sum.relative) - rate * search.sum.nearest;
}

}  // namespace inlier
