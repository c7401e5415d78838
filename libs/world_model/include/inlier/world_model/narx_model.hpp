#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "inlier/core/environment.hpp"
#include "inlier/world_model/taps.hpp"

namespace inlier {

/// A nonlinear autoregression with inputs, in float64:
///
///     next = clamp(newest + spread (W x) + reach (V h), low, high)
///
/// where x and z are two sets of taps, and h holds tanh(A z) and products of z. With no h it is
/// linear.
class NarxModel final : public Dynamics {
 public:
  /// Three places in z, whose first tap is the constant 1.
  using Product = std::array<int, 3>;
  /// Factors are cut off here, so that far from the logs only the linear path grows.
  static constexpr double kMostFactor = 6;

  /// One step's values. The rest of a step follows from them.
  struct Pass {
    explicit Pass(const NarxModel& model);

    Eigen::VectorXd taps;
    Eigen::VectorXd factors;
    Eigen::VectorXd hidden;
    Eigen::VectorXd next;        ///< [n], with angles unwrapped.
    Eigen::VectorXd free;        ///< [n]: 0 where `next` was clamped, and otherwise 1.
    Eigen::MatrixXd tap_slopes;  ///< [taps, n], before the clamp.
  };

  /// For restoring into.
  NarxModel() = default;
  /// Predicts no change, until it is given parameters.
  NarxModel(Spec columns, std::vector<Tap> linear_taps, const std::vector<Tap>& network_taps,
            int units, std::vector<Product> products = {});

  [[nodiscard]] int window() const override { return window_of(taps_); }
  void predict(const History& history, int first_lane, Rows next) const override;
  [[nodiscard]] PullBack pull_back(int lanes) const override;

  /// `newest` is as Tap::read() takes it.
  void forward(const double* newest, Pass& pass) const;
  /// After forward(): fills `pass.tap_slopes`.
  void differentiate(Pass& pass) const;
  /// After forward(): adds the slopes of `next` before the clamp. slopes: [parameters, n].
  void add_parameter_slopes(const Pass& pass, Eigen::MatrixXd& slopes) const;

  [[nodiscard]] const Spec& spec() const { return spec_; }
  /// x, then z.
  [[nodiscard]] const std::vector<Tap>& taps() const { return taps_; }
  [[nodiscard]] int linear_size() const { return linear_size_; }
  [[nodiscard]] int network_size() const { return static_cast<int>(taps_.size()) - linear_size_; }
  [[nodiscard]] int units() const { return units_; }
  [[nodiscard]] const std::vector<Product>& products() const { return products_; }
  [[nodiscard]] int hidden_size() const { return units_ + static_cast<int>(products_.size()); }
  /// Where a row of W, of A and of V begins in `parameters`.
  [[nodiscard]] int linear_row(int observation) const { return observation * linear_size_; }
  [[nodiscard]] int unit_row(int unit) const {
    return linear_row(spec_.observation_size()) + unit * network_size();
  }
  [[nodiscard]] int head_row(int observation) const {
    return unit_row(units_) + observation * hidden_size();
  }

  void checkpoint(Checkpoint& keep);

  Eigen::VectorXd parameters;
  Eigen::VectorXd spread;  ///< [n] each, in the log's units.
  Eigen::VectorXd reach;
  Eigen::VectorXd low;
  Eigen::VectorXd high;

 private:
  Spec spec_;
  std::vector<Tap> taps_;
  int linear_size_ = 0;
  int units_ = 0;
  std::vector<Product> products_;
};

/// NarxModels with the same taps, each fitted on its own fold, and the noise that they leave.
struct NarxEnsemble {
  std::vector<std::shared_ptr<NarxModel>> members;
  Matrix residuals;  ///< [count, n]: centred one-step errors on held-out rows.

  [[nodiscard]] std::vector<std::shared_ptr<const Dynamics>> shared_members() const;
  /// The bytes of dynamics.pt, whose `forward` is the members' mean, and of dynamics.safetensors.
  [[nodiscard]] std::map<std::string, std::string> files() const;
  void checkpoint(Checkpoint& keep);
};

}  // namespace inlier
