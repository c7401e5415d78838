#pragma once

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/matrix.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// The (1+1) evolution strategy with covariance adaptation, which also learns to draw along a
/// constraint (Arnold and Hansen, 2012). It starts at 0, with steps of about 1.
class Evolution {
 public:
  explicit Evolution(int size);

  [[nodiscard]] const Eigen::VectorXd& best() const { return best_; }
  void restart_at(const Eigen::VectorXd& point) { best_ = point; }

  /// A new point. One of the next two must follow.
  Eigen::VectorXd draw(Rng& rng);
  void was_infeasible();
  void was_tried(bool better);

  void checkpoint(Checkpoint& keep);

 private:
  Eigen::VectorXd best_;
  Eigen::MatrixXd shape_;  // A factor of the covariance.
  Eigen::VectorXd path_;
  Eigen::VectorXd toward_constraint_;
  Eigen::VectorXd step_;
  double size_ = 1;
  double success_;
};

}  // namespace inlier
