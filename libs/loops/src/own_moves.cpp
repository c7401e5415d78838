#include "inlier/loops/own_moves.hpp"

#include <algorithm>

#include "least_squares.hpp"
#include "past.hpp"

namespace inlier {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kLeastStretch = 32;
// A loop answers an error of 1 / gain with a move of 1, so a move cannot cause much more.
constexpr double kMostLoopResponse = 3;

// Errors overlap in time, so a variance adds up stretches of rows and not single ones.
double squared_stretch_sums(const VectorXd& values, std::span<const std::int64_t> rows,
                            int stretch) {
  double total = 0;
  double sum = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sum += values[static_cast<Eigen::Index>(i)];
    if (i + 1 < rows.size() && rows[i + 1] / stretch == rows[i] / stretch) continue;
    total += sum * sum;
    sum = 0;
  }
  return total;
}

// errors: [rows, horizons], of one observation. A real response lies between 0 and `most`.
double clarity_of(const VectorXd& moves, const MatrixXd& errors, double most,
                  std::span<const int> horizons, std::span<const std::int64_t> rows) {
  const double size = moves.squaredNorm();
  double clarity = 0;
  double right_way = 0;
  double wrong_way = 0;
  for (Eigen::Index k = 0; k < errors.cols(); ++k) {
    const double slope = moves.dot(errors.col(k)) / size;
    const VectorXd scores = moves.cwiseProduct(errors.col(k) - slope * moves);
    const int stretch = std::max(kLeastStretch, 2 * horizons[k]);
    const double error = std::sqrt(squared_stretch_sums(scores, rows, stretch)) / size;
    if (!(error > 0)) continue;
    const double certain = std::abs(slope) - 2 * error;
    if (slope * most > 0 && certain < std::abs(most)) {
      clarity = std::max(clarity, std::abs(slope) / error);
      right_way = std::max(right_way, certain);
    } else if (right_way <= wrong_way) {  // Once the plant has responded, anything may follow.
      wrong_way = std::max(wrong_way, certain);
    }
  }
  return right_way > wrong_way ? clarity : 0;
}

}  // namespace

std::optional<std::vector<OwnMoves>> measure_own_moves(const Dataset& data,
                                                       std::span<const LoggedLoop> loops) {
  const Spec& spec = data.spec;
  const Past past(data);
  if (past.rows.empty()) return std::nullopt;
  std::vector<int> horizons;
  for (int steps = 1; steps <= past.reach; steps += std::max(1, steps / 2))
    horizons.push_back(steps);
  const auto count = std::ssize(horizons);
  const int m = spec.action_size();

  MatrixXd left(past.terms.rows(), m + count * spec.observation_size());
  for (Eigen::Index i = 0; i < left.rows(); ++i) {
    const std::int64_t row = past.rows[i];
    for (int j = 0; j < m; ++j) left(i, j) = data.rows(row, spec.state_size() + j);
    for (Eigen::Index j = 0; j + m < left.cols(); ++j)
      left(i, m + j) = data.rows(row + horizons[j % count], j / count);
  }
  left -= past.terms * least_squares(past.terms, left);

  const double root_rows = std::sqrt(static_cast<double>(left.rows()));
  std::vector<OwnMoves> result(m);
  for (int j = 0; j < m; ++j) {
    // What it shares with another action says nothing of its own effect.
    MatrixXd others = left.leftCols(m);
    others.col(j).setZero();
    const VectorXd moves = left.col(j) - others * least_squares(others, left.col(j));
    OwnMoves& own = result[j];
    own.deviation = moves.norm() / root_rows;
    const auto consider = [&](int observation, double most) {
      const double clarity = clarity_of(moves, left.middleCols(m + observation * count, count),
                                        most, horizons, past.rows);
      if (clarity <= own.clarity) return;
      own.clarity = clarity;
      own.observation = observation;
    };
    const LoggedLoop* const loop = loop_of(loops, j);
    if (loop != nullptr) own.observation = loop->law.target.observation;
    if (own.deviation > 0) {
      own.events = std::pow(moves.squaredNorm(), 2) /
                   squared_stretch_sums(moves.cwiseAbs2(), past.rows, kLeastStretch);
      if (loop != nullptr)
        consider(own.observation, kMostLoopResponse / (loop->law.gain + loop->law.integral));
      for (int y = 0; loop == nullptr && y < spec.observation_size(); ++y) {
        for (const double most : {-HUGE_VAL, HUGE_VAL}) consider(y, most);
      }
    }
    for (Eigen::Index k = 0; k < count; ++k)
      own.noise[horizons[k]] = left.col(m + own.observation * count + k).norm() / root_rows;
  }
  return result;
}

}  // namespace inlier
