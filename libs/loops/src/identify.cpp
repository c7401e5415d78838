#include "inlier/loops/identify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "least_squares.hpp"
#include "loop_view.hpp"

namespace inlier {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kLongestBlock = 128;
constexpr int kMostPairs = 1024;  // Of an action and a state column.
constexpr int kObservationsTried = 2;
constexpr double kMostShare = 0.3;
constexpr double kExact = 1e-3;  // A share that float32 leaves.
constexpr double kAboutAsGood = 1.5;
constexpr double kClearlyBetter = 2;

// Which terms a law has.
struct Shape {
  int observation = 0;
  std::optional<int> setpoint;
  bool integrates = true;
  std::optional<double> filter;  // Of a derivative.
  std::vector<int> fed_forward;
};

struct Fit {
  Shape shape;
  PidLoop law;
  double share = HUGE_VAL;  // In a typical row.
  double unexplained = HUGE_VAL;
  int block = 0;
  bool differenced = false;
};

// Least squares, reweighted `rounds` times by Cauchy's rule at the typical residual.
VectorXd robust_gains(const MatrixXd& terms, const VectorXd& moves, int rounds) {
  VectorXd gains = least_squares(terms, moves);
  for (int round = 0; round < rounds; ++round) {
    const VectorXd residuals = moves - terms * gains;
    const double scale = 3 * typical_size(residuals) + 1e-9 * typical_size(moves);
    const VectorXd weights = (1 + (residuals / scale).array().square()).rsqrt();
    const VectorXd before = std::exchange(
        gains, least_squares(weights.asDiagonal() * terms, weights.cwiseProduct(moves)));
    if (typical_size(terms * (gains - before)) < 1e-3 * scale) break;
  }
  return gains;
}

Fit fit_in(const LoopView& view, const Spec& spec, const Shape& shape, int rounds) {
  const int y = shape.observation;
  const double mean = spec.column(y).mean;
  std::vector<VectorXd> columns = {-view.change(y)};
  const bool finds_level = shape.integrates && !shape.setpoint && !view.is_differenced();
  if (shape.integrates) columns.emplace_back(-view.integral(y));
  if (shape.integrates && shape.setpoint) {
    columns.back() += view.integral(*shape.setpoint) +
                      (spec.column(*shape.setpoint).mean - mean) * view.integral_of_one();
  }
  if (finds_level) columns.push_back(view.integral_of_one());
  if (shape.setpoint) columns.push_back(view.change(*shape.setpoint));
  if (shape.filter) columns.emplace_back(-view.change_of_slope(y, *shape.filter));
  for (const int column : shape.fed_forward) columns.push_back(view.change(column));
  MatrixXd terms(view.moves().size(), columns.size());
  for (Eigen::Index j = 0; j < terms.cols(); ++j) terms.col(j) = columns[j];

  const VectorXd gains = robust_gains(terms, view.moves(), rounds);
  const VectorXd residuals = view.moves() - terms * gains;
  Fit fit{.shape = shape,
          .share = std::max(kExact, typical_size(residuals) / typical_size(view.moves())),
          .unexplained = residuals.norm() / view.moves().norm(),
          .block = view.block(),
          .differenced = view.is_differenced()};
  PidLoop& law = fit.law;
  const double* next = gains.data();
  law.gain = *next++;
  if (shape.integrates) law.integral = *next++;
  law.target = {.observation = y, .offset = mean + (finds_level ? *next++ / law.integral : 0)};
  if (shape.setpoint) {
    law.target = {.observation = y, .source = *shape.setpoint, .slope = 1};
    law.setpoint_weight = std::clamp(std::round(10 * *next++ / law.gain) / 10, 0.0, 1.0);
  }
  if (shape.filter) law.derivative = *next++;
  law.filter = shape.filter.value_or(0);
  for (const int column : shape.fed_forward) law.feed_forward.push_back({column, *next++});
  return fit;
}

class Search {
 public:
  Search(const Dataset& data, const Spec& spec, int action)
      : data_(data), spec_(spec), action_(action), column_(spec.state_size() + action) {
    const std::vector<int> runs = free_runs(data, column_);
    for (const bool differenced : {false, true}) {
      for (int block = 1; block <= (differenced ? 8 : kLongestBlock); block *= 2) {
        if (LoopView view(data, spec, column_, runs, block, differenced); view.is_usable())
          views_.push_back(std::move(view));
      }
    }
  }

  [[nodiscard]] std::optional<LoggedLoop> loop() const {
    Fit best;
    for (const int observation : likely_observations()) {
      const Fit found = with_the_terms_it_needs(observation);
      if (found.share < std::min(best.share, kMostShare) && is_feedback(found)) best = found;
    }
    if (best.share > kMostShare) return std::nullopt;
    take_out_shift(best);
    best.law.action = action_;
    best.law.bias = spec_.actions[action_].mean;
    if (const Target& target = best.law.target; target.slope != 0 && best.law.integral == 0) {
      best.law.bias -= best.law.gain *
                       (spec_.column(target.source).mean - spec_.column(target.observation).mean);
    }
    return LoggedLoop{best.law, best.unexplained, best.differenced && !best.shape.setpoint};
  }

 private:
  // A short filter blurs the gains least, so a later view must be clearly better.
  [[nodiscard]] Fit fit(const Shape& shape, int rounds = 30) const {
    Fit best;
    double unexplained = HUGE_VAL;
    for (const LoopView& view : views_) {
      if (view.is_differenced() && (!shape.integrates || shape.setpoint)) continue;
      const Fit found = fit_in(view, spec_, shape, rounds);
      if (!view.is_differenced()) unexplained = std::min(unexplained, found.unexplained);
      const double factor = found.differenced == best.differenced ? kAboutAsGood : kClearlyBetter;
      if (factor * found.share < best.share) best = found;
      if (best.share <= kExact && unexplained < kMostShare) break;
    }
    best.unexplained = unexplained;
    return best;
  }

  [[nodiscard]] std::vector<int> likely_observations() const {
    constexpr double kHopeless = 0.8;
    std::multimap<double, int> ranked;
    for (int y = 0; y < spec_.observation_size(); ++y) {
      if (spec_.observations[y].angle) continue;
      double share = fit({y}, 1).share;
      for (const int column : possible_setpoints(y))
        share = std::min(share, fit({y, column}, 1).share);
      if (share < kHopeless) ranked.emplace(share, y);
    }
    std::vector<int> observations;
    for (const auto& [share, y] : ranked) {
      if (std::ssize(observations) < kObservationsTried) observations.push_back(y);
    }
    return observations;
  }

  [[nodiscard]] bool moves(int column) const {
    return data_.rows.col(column).minCoeff() < data_.rows.col(column).maxCoeff();
  }

  [[nodiscard]] std::vector<int> possible_setpoints(int y) const {
    std::vector<int> columns;
    for (int column = spec_.observation_size(); column < spec_.state_size(); ++column) {
      const double apart = std::abs(spec_.column(column).mean - spec_.column(y).mean);
      if (apart < 2 * spec_.column(y).deviation && moves(column)) columns.push_back(column);
    }
    return columns;
  }

  [[nodiscard]] Fit with_the_terms_it_needs(int y) const {
    Fit best = fit({y});
    // Between its steps a set-point is constant, so a law without it fits typical rows too.
    for (const int column : possible_setpoints(y)) {
      const Fit found = fit({y, column});
      if (found.share < kAboutAsGood * best.share && found.unexplained < best.unexplained)
        best = found;
    }
    const auto add_if_needed = [&](const Shape& shape) {
      if (best.share <= kExact && best.unexplained < 10 * kExact) return;
      const Fit found = fit(shape);
      const bool explains_steps =
          found.share <= best.share && kClearlyBetter * found.unexplained < best.unexplained;
      if (kClearlyBetter * found.share < best.share || explains_steps) best = found;
    };
    for (int column = spec_.observation_size(); column < spec_.measured_size(); ++column) {
      if (column == best.shape.setpoint || !moves(column)) continue;
      Shape shape = best.shape;
      shape.fed_forward.push_back(column);
      add_if_needed(shape);
    }
    for (const double filter : {0.0, 1.0, 3.0}) {
      Shape shape = best.shape;
      shape.filter = filter;
      add_if_needed(shape);
    }
    Shape proportional = best.shape;
    proportional.integrates = false;
    const Fit without = fit(proportional);
    return without.share < kAboutAsGood * best.share ? without : best;
  }

  // Averaging delays the two columns unequally. In a long view that looks like a factor
  // (1 + shift s), whereas a real derivative is plainest in the shortest.
  static void take_out_shift(Fit& found) {
    constexpr double kNegligible = 0.05;  // Steps.
    PidLoop& law = found.law;
    const double square = 1 - 4 * law.derivative * law.integral / (law.gain * law.gain);
    if ((found.block <= 2 && law.derivative / law.gain > kNegligible) || !(square > 0)) return;
    law.gain *= (1 + std::sqrt(square)) / 2;
    law.derivative = law.filter = 0;
  }

  // A plant that is driven by hand fits as well, backwards: its input is its output plus a lead.
  [[nodiscard]] bool is_feedback(const Fit& found) const {
    const PidLoop& law = found.law;
    if (found.shape.integrates) return law.gain * law.integral > 0;
    Shape leading = found.shape;
    leading.filter = 0;
    const PidLoop with_lead = fit(leading).law;
    return std::abs(with_lead.derivative) < 0.3 * std::abs(with_lead.gain);
  }

  const Dataset& data_;
  const Spec& spec_;
  int action_;
  int column_;
  std::vector<LoopView> views_;
};

}  // namespace

std::vector<LoggedLoop> identify_loops(const Dataset& data) {
  std::vector<LoggedLoop> loops;
  if (data.transitions() < kLeastBlocks ||
      data.spec.action_size() * data.spec.state_size() > kMostPairs)
    return loops;
  const Spec spec = standardised_on(data, whole(data));
  for (int action = 0; action < spec.action_size(); ++action) {
    if (const std::optional<LoggedLoop> loop = Search(data, spec, action).loop())
      loops.push_back(*loop);
  }
  return loops;
}

std::string in_words(const LoggedLoop& loop, const Spec& spec, double interval) {
  std::string law = in_words(loop.law, spec, interval);
  if (loop.setpoint_is_unlogged) return law + ", with a set-point that moves and is not logged";
  if (loop.law.target.slope != 0 || loop.law.integral == 0) return law;
  return fmt::format("{}, holding {:.4g}", law, loop.law.target.offset);
}

const LoggedLoop* loop_of(std::span<const LoggedLoop> loops, int action) {
  const auto found =
      std::ranges::find(loops, action, [](const LoggedLoop& loop) { return loop.law.action; });
  return found == loops.end() ? nullptr : &*found;
}

}  // namespace inlier
