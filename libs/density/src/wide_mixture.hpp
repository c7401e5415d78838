#pragma once

#include <vector>

#include "inlier/density/mixture.hpp"

// Mixture's own kernels run across units, and wide points have few of those. Here the work is
// products of matrices over many points, in float32 as in the exports.
namespace inlier {

/// The columns from which that is the faster way.
inline constexpr int kWideColumns = 16;

/// points: [B, d]. `upper` [d, d] is zero below its diagonal.
Matrix times_upper(const Matrix& points, const Matrix& upper);

class WideMixture {
 public:
  explicit WideMixture(const Mixture& mixture);

  /// As Mixture::log_density(), for each row. `shares` becomes [B, units].
  Eigen::ArrayXd log_density(ConstRows points, Matrix& shares) const;

  /// As Mixture::batch_step().
  static double batch_step(Mixture& mixture, ConstRows points);

 private:
  struct Unit {
    Eigen::RowVectorXf mean;
    Matrix whitening;
    double log_peak;
  };
  [[nodiscard]] Matrix offsets(ConstRows points, const Unit& unit) const;

  std::vector<double> periods_;
  std::vector<Unit> units_;
};

}  // namespace inlier
