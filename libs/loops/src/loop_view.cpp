#include "loop_view.hpp"

#include <algorithm>

#include "inlier/loops/pid.hpp"

namespace inlier {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::int64_t kMostRows = 1500;
constexpr int kFilterRows = 12;
constexpr double kTypical = 0.4;  // The law must hold in this share of the rows.

Kernel convolved(const Kernel& a, const Kernel& b) {
  Kernel result(a.size() + b.size() - 1);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) result[i + j] += a[i] * b[j];
  }
  return result;
}

}  // namespace

double typical_size(const VectorXd& values) {
  VectorXd sizes = values.cwiseAbs();
  const auto place = static_cast<Eigen::Index>(kTypical * static_cast<double>(sizes.size()));
  std::nth_element(sizes.data(), sizes.data() + place, sizes.data() + sizes.size());
  return sizes[place];
}

std::vector<int> free_runs(const Dataset& data, int column) {
  const auto values = data.rows.col(column);
  const float low = values.minCoeff();
  const float high = values.maxCoeff();
  std::vector<int> runs(values.size());
  for (const Episode& episode : data.episodes) {
    int run = 0;
    for (std::int64_t row = episode.begin; row + 1 < episode.end; ++row)
      runs[row] = run = values[row] > low && values[row] < high ? run + 1 : 0;
  }
  return runs;
}

LoopView::LoopView(const Dataset& data, const Spec& spec, int action, std::span<const int> runs,
                   int block, bool differenced)
    : data_(data), spec_(spec), block_(block), differenced_(differenced) {
  const Kernel box(block, 1.0 / block);
  kernel_ = convolved(box, Kernel(block, 1));
  if (differenced) {
    Kernel difference(block + 1);
    difference.front() = 1;
    difference.back() = -1;
    kernel_ = convolved(kernel_, difference);
  }
  const auto span = static_cast<int>(kernel_.size());
  std::int64_t free_rows = 0;
  for (const Episode& episode : data.episodes) {
    for (std::int64_t row = episode.begin + span + kFilterRows; row < episode.end; ++row) {
      free_rows += runs[row] > span ? 1 : 0;
      if (runs[row] > span && data.rows(row, action) != data.rows(row - block, action))
        rows_.push_back(row);
    }
  }
  if (std::ssize(rows_) < kLeastBlocks * std::max(block, 4)) return;
  // With so little to go by, the rare steps of a plant that is run by hand could pass for a law.
  if (differenced && 2 * std::ssize(rows_) < free_rows) return;
  rows_ = thinned(rows_, kMostRows);
  changes_ = through({1, -1}, 0, spec.width());
  integrals_ = through({0.5, 0.5}, 0, spec.state_size());
  moves_ = change(action);
  // Where most moves are the smallest that the log can show, they say only which way it went.
  VectorXd sizes(moves_.size());
  for (Eigen::Index i = 0; i < sizes.size(); ++i)
    sizes[i] = std::abs(data.rows(rows_[i], action) - data.rows(rows_[i] - block, action));
  usable_ = typical_size(moves_) > 0 && typical_size(sizes) > 1.5 * sizes.minCoeff();
}

VectorXd LoopView::integral_of_one() const {
  return VectorXd::Constant(moves_.size(),
                            Eigen::Map<const VectorXd>(kernel_.data(), std::ssize(kernel_)).sum());
}

VectorXd LoopView::change_of_slope(int column, double filter) const {
  const double memory = PidLoop::memory(filter);
  Kernel lag(kFilterRows, 1 - memory);
  for (int i = 1; i < kFilterRows; ++i) lag[i] = memory * lag[i - 1];
  return through(convolved({1, -2, 1}, lag), column, 1);
}

MatrixXd LoopView::through(const Kernel& first, int column, int count) const {
  const Kernel weights = convolved(first, kernel_);
  Eigen::RowVectorXd means(count);
  for (int j = 0; j < count; ++j) means[j] = spec_.column(column + j).mean;
  MatrixXd result(rows_.size(), count);
  Eigen::RowVectorXd sums(count);
  for (Eigen::Index i = 0; i < result.rows(); ++i) {
    sums.setZero();
    for (std::int64_t back = 0; back < std::ssize(weights); ++back) {
      const float* values = &data_.rows(rows_[i] - back, column);
      for (int j = 0; j < count; ++j) sums[j] += weights[back] * (values[j] - means[j]);
    }
    result.row(i) = sums;
  }
  return result;
}

}  // namespace inlier
