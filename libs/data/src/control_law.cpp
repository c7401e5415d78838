#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "excitation.hpp"

namespace inlier::data {
namespace {

constexpr int kLags = 3;             // States that a law may use: enough for a PID loop.
constexpr int kMostRichStates = 48;  // Above this, the law is linear in the newest state.
constexpr int kLevelsOfALaw = 6;
constexpr std::int64_t kMostRows = 8000;
constexpr double kProducts = 4e8;       // Spent on one kind of law, over all actions...
constexpr double kMostProducts = 2e10;  // ...unless the fewest useful rows take more.
constexpr std::int64_t kRowsPerTerm = 4;
constexpr double kRoundingAllowance = 1.5;  // Noisy inputs shrink the fitted gains.

// One input of the law: a function of one column at the rows `back` to `back + count - 1` ago.
struct Term {
  enum class Shape : std::uint8_t { mean, square, cube, sine, cosine };
  int column;
  int back = 0;
  Shape shape = Shape::mean;
  int count = 1;
};

std::vector<Term> terms_of(const Spec& spec, const std::vector<Profile>& profiles, int action,
                           int steps) {
  using enum Term::Shape;
  const bool rich = spec.state_size() <= kMostRichStates;
  std::vector<Term> terms;
  for (int column = 0; column < spec.width(); ++column) {
    if (profiles[column].deviation == 0) continue;
    if (column != action) terms.push_back({column});
    if (steps > 0) terms.push_back({column, steps});
    if (column >= spec.state_size() || !rich) continue;
    for (int back = 1; back < kLags; ++back) {
      if (back != steps) terms.push_back({column, back});
      if (steps > 1) terms.push_back({column, steps + back});
    }
    if (steps > 1) terms.push_back({column, 0, mean, steps});
    const bool angle = spec.column(column).angle;
    if (steps <= 1) terms.push_back({column, 0, angle ? sine : square});
    if (steps <= 1) terms.push_back({column, 0, angle ? cosine : cube});
  }
  return terms;
}

// `origin` keeps the powers of a column with a large offset apart.
double value_of(const Term& term, const Matrix& rows, std::int64_t row, double origin) {
  double value = 0;
  for (int i = 0; i < term.count; ++i) value += rows(row - term.back - i, term.column);
  const double centred = value / term.count - origin;
  switch (term.shape) {
    case Term::Shape::square:
      return centred * centred;
    case Term::Shape::cube:
      return centred * centred * centred;
    case Term::Shape::sine:
      return std::sin(value);
    case Term::Shape::cosine:
      return std::cos(value);
    case Term::Shape::mean:
      break;
  }
  return centred;
}

// The rows with enough history at which, if `free_only`, the action has been off its limits for
// `steps` steps: at a limit, no law shows.
std::vector<std::int64_t> usable_rows(const Dataset& data, const Profile& profile, int action,
                                      int steps, bool free_only) {
  const int history = steps > 1 ? steps + kLags - 1 : kLags - 1;
  std::vector<std::int64_t> rows;
  for (const Episode& episode : data.episodes) {
    int free = 0;
    for (std::int64_t row = episode.begin; row + 1 < episode.end; ++row) {
      const float value = data.rows(row, action);
      free = free_only && (value == profile.low || value == profile.high) ? 0 : free + 1;
      if (free > steps && row - episode.begin >= history) rows.push_back(row);
    }
  }
  return rows;
}

// Keeps `count` rows and returns their weights. A few set-point changes may be all that varies in
// a long log, so the largest moves are all kept, and the rest stand for those left out.
Eigen::VectorXd subsample(std::vector<std::int64_t>& rows, std::int64_t count, const Matrix& values,
                          int action, int steps) {
  if (std::ssize(rows) <= count) return Eigen::VectorXd::Ones(std::ssize(rows));
  std::vector<float> moves(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    moves[i] = std::abs(values(rows[i], action) - values(rows[i] - std::max(steps, 1), action));
  }
  std::vector<float> ranked = moves;
  std::ranges::nth_element(ranked, ranked.begin() + count / 4, std::greater());
  std::vector<std::int64_t> largest;
  std::vector<std::int64_t> rest;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    (moves[i] > ranked[count / 4] ? largest : rest).push_back(rows[i]);
  }
  const auto stood_for = static_cast<double>(rest.size());
  rows = thinned(rest, count - std::ssize(largest));
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(count);
  weights.head(std::ssize(rows)).setConstant(stood_for / static_cast<double>(rows.size()));
  rows.insert(rows.end(), largest.begin(), largest.end());
  return weights;
}

// The variance of a column's rounding error. In a difference, a column that seldom moves has less.
double rounding_variance(const Profile& profile, const Dataset& data, int steps) {
  const double moves_per_step =
      static_cast<double>(profile.moves) / static_cast<double>(data.transitions());
  const double share = steps > 0 ? std::min(1.0 / 12, steps * moves_per_step / 2) : 1.0 / 12;
  return share * profile.quantum * profile.quantum;
}

// The variance that rounding alone leaves in a law with these gains.
double rounding_of_law(const std::vector<Term>& terms, const Eigen::VectorXd& gains,
                       const Dataset& data, const std::vector<Profile>& profiles, int action,
                       int steps) {
  std::vector<double> sums(profiles.size());
  std::vector<double> squares(profiles.size());
  for (std::int64_t j = 0; j < gains.size(); ++j) {
    const Term& term = terms[j];
    if (term.shape != Term::Shape::mean) continue;
    // The earlier action is also part of the change itself.
    const double gain = gains[j] + (term.column == action ? 1 : 0);
    sums[term.column] += gain;
    squares[term.column] += gain * gain / term.count;
  }
  squares[action] += 1;
  double variance = 0;
  for (std::size_t column = 0; column < profiles.size(); ++column) {
    // A quick column's errors are independent from row to row; a slow one's are all the same.
    variance += std::max(squares[column], sums[column] * sums[column]) *
                rounding_variance(profiles[column], data, steps);
  }
  return variance;
}

}  // namespace

std::optional<Unexplained> fit_control_law(const Dataset& data,
                                           const std::vector<Profile>& profiles, int action_column,
                                           int steps) {
  const std::vector<Term> terms = terms_of(data.spec, profiles, action_column, steps);
  const auto size = std::ssize(terms);
  const auto products_a_row =
      static_cast<double>((size + 1) * (size + 1) * data.spec.action_size());
  const std::int64_t least = kRowsPerTerm * (size + 5);
  const Profile& profile = profiles[action_column];
  // An action of a few set levels has no limits to speak of, nor has one that is seldom off them.
  std::vector<std::int64_t> rows =
      usable_rows(data, profile, action_column, steps, profile.levels >= kLevelsOfALaw);
  if (std::ssize(rows) < std::max(least, steps > 0 ? data.transitions() / 10 : 0)) {
    if (steps > 1)
      return std::nullopt;  // Over many steps, any periodic input would pass for a law.
    rows = usable_rows(data, profile, action_column, steps, false);
  }
  if (std::ssize(rows) < least || static_cast<double>(least) * products_a_row > kMostProducts) {
    return std::nullopt;
  }
  const auto affordable =
      std::min(kMostRows, static_cast<std::int64_t>(kProducts / products_a_row));
  Eigen::VectorXd weights =
      subsample(rows, std::max(least, affordable), data.rows, action_column, steps);
  weights /= weights.sum();

  Eigen::MatrixXd table(std::ssize(rows), size + 1);  // The terms, then what they should explain.
  for (std::int64_t i = 0; i < table.rows(); ++i) {
    for (std::int64_t j = 0; j < size; ++j) {
      const Profile& input = profiles[terms[j].column];
      table(i, j) =
          value_of(terms[j], data.rows, rows[i], (input.usual_low + input.usual_high) / 2);
    }
    table(i, size) = data.rows(rows[i], action_column);
    if (steps > 0) table(i, size) -= data.rows(rows[i] - steps, action_column);
  }
  if (table.col(size).minCoeff() == table.col(size).maxCoeff()) return std::nullopt;
  table.rowwise() -= (weights.transpose() * table).eval();
  table.array().colwise() *= weights.array().sqrt();
  const Eigen::VectorXd scales = table.colwise().norm().cwiseMax(1e-150).transpose();
  table *= scales.cwiseInverse().asDiagonal();

  Eigen::MatrixXd gram = 1e-12 * Eigen::MatrixXd::Identity(size, size);
  gram.selfadjointView<Eigen::Lower>().rankUpdate(table.leftCols(size).transpose());
  const Eigen::VectorXd gains =
      gram.ldlt().solve(table.leftCols(size).transpose() * table.col(size));
  const Eigen::VectorXd residuals = scales[size] * (table.col(size) - table.leftCols(size) * gains);
  const double rounding =
      rounding_of_law(terms, scales[size] * gains.cwiseQuotient(scales.head(size)), data, profiles,
                      action_column, steps);
  const auto count = static_cast<double>(table.rows());
  const double variance = residuals.squaredNorm() * count / (count - static_cast<double>(size) - 1);
  Unexplained result{std::sqrt(std::max(0.0, variance - kRoundingAllowance * rounding)) /
                     scales[size]};
  const double large = std::max(profile.deviation / 2, 4 * std::sqrt(rounding));
  for (std::int64_t i = 0; i < table.rows(); ++i) {
    const double move = data.rows(rows[i], action_column) - data.rows(rows[i] - 1, action_column);
    const double own = residuals[i] / std::sqrt(weights[i]);
    if (std::min(std::abs(move), std::abs(own)) > large) ++result.jumps;
  }
  return result;
}

}  // namespace inlier::data
