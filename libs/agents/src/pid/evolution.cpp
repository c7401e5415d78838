#include "evolution.hpp"

#include <Eigen/LU>

namespace inlier {
namespace {

constexpr double kWantedSuccess = 2.0 / 11;

}  // namespace

Evolution::Evolution(int size)
    : best_(Eigen::VectorXd::Zero(size)),
      shape_(Eigen::MatrixXd::Identity(size, size)),
      path_(best_),
      toward_constraint_(best_),
      success_(kWantedSuccess) {}

Eigen::VectorXd Evolution::draw(Rng& rng) {
  Eigen::VectorXd normal(best_.size());
  for (double& value : normal) value = rng.normal();
  step_ = shape_ * normal;
  return best_ + size_ * step_;
}

void Evolution::was_infeasible() {
  const double rate = 1 / (static_cast<double>(best_.size()) + 2);
  toward_constraint_ += rate * (step_ - toward_constraint_);
  const Eigen::VectorXd whitened = shape_.partialPivLu().solve(toward_constraint_);
  shape_ -= 0.1 * rate / whitened.squaredNorm() * toward_constraint_ * whitened.transpose();
}

void Evolution::was_tried(bool better) {
  const auto n = static_cast<double>(best_.size());
  if (better) best_ += size_ * step_;
  success_ += ((better ? 1 : 0) - success_) / 12;
  size_ *= std::exp((success_ - kWantedSuccess) / (1 - kWantedSuccess) / (1 + n / 2));
  if (!better) return;
  const double fading = 2 / (n + 2);
  const double rate = 2 / (n * n + 6);
  path_ = (1 - fading) * path_ + std::sqrt(fading * (2 - fading)) * step_;
  const Eigen::VectorXd whitened = shape_.partialPivLu().solve(path_);
  const double length = whitened.squaredNorm();
  shape_ += (std::sqrt(1 + rate * length / (1 - rate)) - 1) / length * path_ * whitened.transpose();
  shape_ *= std::sqrt(1 - rate);
}

void Evolution::checkpoint(Checkpoint& keep) {
  keep("best", best_);
  keep("shape", shape_);
  keep("path", path_);
  keep("toward_constraint", toward_constraint_);
  keep("size", size_);
  keep("success", success_);
}

}  // namespace inlier
