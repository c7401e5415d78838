#include "least_squares.hpp"

#include <Eigen/Cholesky>

namespace inlier {

Eigen::MatrixXd least_squares(const Eigen::MatrixXd& terms, const Eigen::MatrixXd& targets) {
  constexpr double kRidge = 1e-10;
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(terms.cols(), terms.cols());
  gram.selfadjointView<Eigen::Lower>().rankUpdate(terms.transpose());
  gram.diagonal() = gram.diagonal().array() * (1 + kRidge) + 1e-100;
  return gram.llt().solve(terms.transpose() * targets);
}

}  // namespace inlier
