#include "inlier/world_model/reward_edges.hpp"

#include "inlier/core/statistics.hpp"

namespace inlier {

std::vector<Limit> reward_edges(const StepModel& reward, const Dataset& data, const Part& part) {
  constexpr std::int64_t kRows = 4096;
  constexpr double kTail = 0.01;
  constexpr double kMargin = 0.75;     // In the observation's deviations.
  constexpr double kLeastPull = 0.25;  // Deviations of the reward, for one of the observation.
  constexpr double kOneSided = 0.7;    // The mean slope, over the mean of its size.
  const Spec& spec = data.spec;
  const std::vector<std::int64_t> rows = thinned(Anchors(part, 1, 1), kRows);
  const auto count = static_cast<int>(rows.size());
  History history(spec, count, 1);
  Matrix next(count, spec.state_size());
  for (int i = 0; i < count; ++i) {
    history.start(i, data.rows.middleRows(rows[i], 1), 1);
    next.row(i) = data.rows.row(rows[i] + 1).head(next.cols());
  }
  Matrix d_row = Matrix::Zero(count, spec.width());
  Matrix slopes = Matrix::Zero(count, spec.observation_size());
  reward.add_slopes(history, next, Vector::Ones(count), d_row, slopes);
  slopes += d_row.leftCols(slopes.cols());
  const Vector logged = data.rewards(rows);
  const double spread = deviation(std::vector<double>(logged.begin(), logged.end()));

  std::vector<Limit> edges;
  for (int j = 0; j < slopes.cols(); ++j) {
    const Variable& variable = spec.observations[j];
    const double pull = slopes.col(j).mean();
    if (variable.angle || std::abs(pull) * variable.deviation < kLeastPull * spread ||
        std::abs(pull) < kOneSided * slopes.col(j).cwiseAbs().mean())
      continue;
    Limit edge{.observation = j, .margin = kMargin * variable.deviation};
    (pull > 0 ? edge.high : edge.low) =
        quantile({next.col(j).begin(), next.col(j).end()}, pull > 0 ? 1 - kTail : kTail);
    edges.push_back(std::move(edge));
  }
  return edges;
}

}  // namespace inlier
