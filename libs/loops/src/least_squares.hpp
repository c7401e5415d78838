#pragma once

#include <Eigen/Core>

namespace inlier {

/// The weights [terms, targets] that explain `targets` best, for terms of any scale. Terms that
/// repeat others share their weight.
Eigen::MatrixXd least_squares(const Eigen::MatrixXd& terms, const Eigen::MatrixXd& targets);

}  // namespace inlier
