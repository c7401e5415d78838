#include "inlier/report/step_response.hpp"

#include <algorithm>

namespace inlier {

StepResponse::StepResponse(Matrix rows, int column, double wanted, int actions)
    : path(std::move(rows)), observation(column), target(wanted) {
  const Eigen::ArrayXd way = (path.col(column).cast<double>().array() - from()) / (target - from());
  const auto reaching = [&](double share) {
    return std::ranges::find_if(way, [&](double gone) { return gone >= share; }) - way.begin();
  };
  if (reaching(0.9) < way.size()) rise_steps = static_cast<int>(reaching(0.9) - reaching(0.1));
  auto settled = static_cast<int>(way.size());
  while (std::abs(way[settled - 1] - 1) <= 0.05) --settled;  // The first row is a whole step away.
  if (settled < way.size()) settling_steps = settled;
  overshoot = std::max(way.maxCoeff() - 1, 0.0);
  final_error = path(path.rows() - 1, column) - target;
  const Eigen::Index moves = path.rows() - 1;
  for (Eigen::Index j = path.cols() - actions; j < path.cols(); ++j)
    travel.push_back((path.col(j).tail(moves) - path.col(j).head(moves)).cwiseAbs().sum());
}

}  // namespace inlier
