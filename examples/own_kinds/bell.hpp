#pragma once

#include <inlier/core/density.hpp>
#include <inlier/core/keys.hpp>
#include <nlohmann/json.hpp>

/// One Gaussian, with independent axes.
class Bell final : public inlier::Density {
 public:
  struct Options {
    double floor = 0.01;
    void keys(inlier::Keys& key) { key("floor", floor, "The least deviation").above(0); }
  };

  explicit Bell(Options options) : options_(options) {}

  void fit(inlier::ConstRows points, std::span<const double> periods,
           inlier::Rng& /*rng*/) override {
    periods_.assign(periods.begin(), periods.end());
    centres_.clear();
    deviations_.clear();
    for (int axis = 0; axis < points.cols(); ++axis) {
      centres_.push_back(mean(points.col(axis).cast<double>(), periods_[axis]));
      double squares = 0;
      for (const float value : points.col(axis)) squares += std::pow(offset(value, axis), 2);
      deviations_.push_back(std::max(std::sqrt(squares / points.rows()), options_.floor));
    }
  }

  void log_density(inlier::ConstRows points, std::span<float> out) const override {
    for (int row = 0; row < points.rows(); ++row) {
      double sum = 0;
      for (int axis = 0; axis < points.cols(); ++axis) {
        const double z = offset(points(row, axis), axis) / deviations_[axis];
        sum -= (z * z + std::log(kTurn)) / 2 + std::log(deviations_[axis]);
      }
      out[row] = static_cast<float>(sum);
    }
  }

  [[nodiscard]] inlier::graph::Value describe(inlier::graph::Value point) const override {
    double log_peak = 0;
    for (const double deviation : deviations_) log_peak -= std::log(std::sqrt(kTurn) * deviation);
    return log_peak - sum(square(wrapped(point - centres_, periods_) / deviations_)) / 2.0;
  }

  [[nodiscard]] inlier::Json choices() const override { return inlier::Json::object(); }

  void checkpoint(inlier::Checkpoint& keep) override {
    keep("periods", periods_);
    keep("centres", centres_);
    keep("deviations", deviations_);
  }

 private:
  static constexpr double kTurn = 2 * std::numbers::pi;

  // On an axis that wraps, the mean direction.
  static double mean(const Eigen::ArrayXd& values, double period) {
    if (period == 0) return values.mean();
    const Eigen::ArrayXd radians = values * (kTurn / period);
    return std::atan2(radians.sin().sum(), radians.cos().sum()) * (period / kTurn);
  }

  // From the centre, by the shorter way round.
  [[nodiscard]] double offset(double value, int axis) const {
    value -= centres_[axis];
    return periods_[axis] > 0 ? std::remainder(value, periods_[axis]) : value;
  }

  Options options_;
  std::vector<double> periods_;
  std::vector<double> centres_;
  std::vector<double> deviations_;
};
