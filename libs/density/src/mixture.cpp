#include "inlier/density/mixture.hpp"

#include <algorithm>
#include <cmath>

#include "inlier/core/error.hpp"
#include "mixture_kernels.hpp"

namespace inlier {
namespace {

using Table = MixtureTable;
constexpr int kBlock = Table::kBlock;

// A unit with less weight than this has no moments worth dividing out.
constexpr double kLeastWeight = 1e-12;

double wrapped(double value, double period) {
  return period > 0 ? std::remainder(value, period) : value;
}

void require_columns(std::size_t found, std::size_t expected) {
  if (found != expected) {
    throw InputError("the mixture expected {} values, but was given {}.", expected, found);
  }
}

void require_finite(bool finite) {
  if (!finite) throw InputError("a mixture cannot learn from NaN or infinity. Drop such rows.");
}

}  // namespace

Mixture::Mixture(std::vector<double> floors, std::vector<double> periods)
    : floors_(std::move(floors)), periods_(std::move(periods)) {
  require_columns(periods_.size(), floors_.size());
  if (dimensions() > kMaxDimensions) {
    throw InputError("a mixture takes at most {} columns, not {}. Choose fewer, or another kind.",
                     kMaxDimensions, dimensions());
  }
  const auto usable = [](double floor) { return floor >= 1e-100 && floor <= 1e100; };
  if (floors_.empty() || !std::ranges::all_of(floors_, usable)) {
    throw InputError("a mixture needs a variance floor from 1e-100 to 1e100 for each column.");
  }
}

MixtureTable Mixture::table() const {
  if (size_ == 0) throw Error("the mixture has no units yet");
  // Only the kernels that non-const members call write through it.
  return {const_cast<double*>(fields_.front().unit), size_, dimensions(), floors_.data(),
          periods_.data()};
}

void Mixture::sum_weights() {
  const Table units = table();
  Eigen::Array<double, kBlock, 1> sums = Eigen::Array<double, kBlock, 1>::Zero();
  for (int first = 0; first < size_; first += kBlock)
    sums += decltype(sums)::Map(units.unit(first));
  total_weight_ = sums.sum();
  log_total_weight_ = std::log(total_weight_);
}

Gaussian Mixture::unit(int index) const {
  if (index < 0 || index >= size_) throw Error("the mixture has no unit {}", index);
  const Table units = table();
  const double* fields = units.unit(index);
  Gaussian result{fields[Table::kWeight * kBlock], Eigen::VectorXd(dimensions()),
                  Eigen::MatrixXd(dimensions(), dimensions())};
  for (int j = 0, field = units.covariance(); j < dimensions(); ++j) {
    result.mean[j] = fields[(Table::kMean + j) * kBlock];
    for (int k = 0; k <= j; ++k, ++field) {
      result.covariance(j, k) = result.covariance(k, j) = fields[field * kBlock];
    }
  }
  return result;
}

void Mixture::put(int index, const Gaussian& unit) {
  require_columns(unit.mean.size(), floors_.size());
  require_columns(unit.covariance.rows(), floors_.size());
  require_columns(unit.covariance.cols(), floors_.size());
  require_finite(std::isfinite(unit.weight) && unit.mean.allFinite() &&
                 unit.covariance.allFinite());
  if (unit.weight <= 0) throw InputError("a unit's weight must be above 0, not {}.", unit.weight);
  if (index < 0 || index > size_) throw Error("the mixture has no unit {}", index);
  if (index == kMaxUnits) throw InputError("a mixture holds at most {} units.", kMaxUnits);

  size_ = std::max(size_, index + 1);
  const Table shape{.size = size_, .dimensions = dimensions()};
  fields_.resize(shape.padded_size() / kBlock * shape.fields());
  const Table units = table();
  double* fields = units.unit(index);
  fields[Table::kWeight * kBlock] = unit.weight;
  for (int j = 0, field = units.covariance(); j < dimensions(); ++j) {
    fields[(Table::kMean + j) * kBlock] = wrapped(unit.mean[j], periods_[j]);
    for (int k = 0; k <= j; ++k, ++field) fields[field * kBlock] = unit.covariance(j, k);
  }
  mixture_kernels(dimensions()).factorise(units, index);
  sum_weights();
}

void Mixture::raise(std::span<const double> amounts, double factor) {
  require_columns(amounts.size(), size_);
  const Table units = table();
  for (int index = 0; index < size_; ++index) {
    units.unit(index)[(Table::kMean + dimensions() - 1) * kBlock] += factor * amounts[index];
  }
}

double Mixture::log_density(std::span<const float> point, double enough) const {
  require_columns(point.size(), floors_.size());
  const MixtureKernels& kernels = mixture_kernels(dimensions());
  return kernels.weigh(table(), point.data(), enough + log_total_weight_, nullptr) -
         log_total_weight_;
}

void Mixture::shares(std::span<const float> point, std::span<double> out) const {
  require_columns(point.size(), floors_.size());
  require_columns(out.size(), size_);
  mixture_kernels(dimensions()).weigh(table(), point.data(), HUGE_VAL, out.data());
}

Conditional Mixture::condition(std::span<const float> given) const {
  Conditional result;
  const std::size_t head = given.empty() ? 0 : given.size() - 1;  // The split that is unrolled.
  condition(given.first(head), given.subspan(head), {&result, 1});
  return result;
}

void Mixture::condition(std::span<const float> head, std::span<const float> tails,
                        std::span<Conditional> out) const {
  require_columns(head.size() * out.size() + tails.size(), (floors_.size() - 1) * out.size());
  mixture_kernels(dimensions()).condition(table(), head, tails.data(), out);
  for (Conditional& result : out) result.log_density -= log_total_weight_;
}

void Mixture::online_step(std::span<const float> point, double lambda, Forgetting forgetting) {
  require_columns(point.size(), floors_.size());
  require_finite(std::ranges::all_of(point, [](float value) { return std::isfinite(value); }));
  if (!(lambda > 0 && lambda <= 1)) throw InputError("lambda must be in (0, 1], not {}.", lambda);
  mixture_kernels(dimensions()).online_step(table(), point.data(), lambda, forgetting);
  sum_weights();
}

double Mixture::batch_step(ConstRows points, double inertia) {
  require_columns(points.cols(), floors_.size());
  require_finite(points.allFinite());
  if (points.rows() == 0) throw InputError("a mixture needs at least one row to learn from.");
  const Table units = table();
  std::vector<Octet> moments(fields_.size());
  Table sums = units;
  sums.data = moments.front().unit;
  const double log_likelihood = mixture_kernels(dimensions()).accumulate(units, points, sums);
  const double mean_log_density = log_likelihood / points.rows() - log_total_weight_;

  for (int index = 0; index < size_; ++index) {
    double* fields = units.unit(index);
    const double* sum = sums.unit(index);
    const double weight = sum[Table::kWeight * kBlock] + inertia;
    fields[Table::kWeight * kBlock] = std::max(weight, kLeastWeight);
    if (weight < kLeastWeight) continue;
    const auto move = [&](int j) { return sum[(Table::kMean + j) * kBlock] / weight; };
    for (int j = 0, field = units.covariance(); j < dimensions(); ++j) {
      double& mean = fields[(Table::kMean + j) * kBlock];
      mean = wrapped(mean + move(j), periods_[j]);
      for (int k = 0; k <= j; ++k, ++field) {
        double& covariance = fields[field * kBlock];
        covariance = (sum[field * kBlock] + inertia * covariance) / weight - move(j) * move(k);
      }
    }
  }
  mixture_kernels(dimensions()).factorise(units, 0);
  sum_weights();
  return mean_log_density;
}

void Mixture::checkpoint(Checkpoint& keep) {
  keep("floors", floors_);
  keep("periods", periods_);
  keep("size", size_);
  keep("fields", fields_);
  if (keep.restoring() && size_ > 0) sum_weights();
}

}  // namespace inlier
