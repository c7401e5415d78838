#include "inlier/loops/linear_plant.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <numbers>

#include "least_squares.hpp"
#include "past.hpp"

namespace inlier {
namespace {

using Complex = std::complex<double>;
using Eigen::MatrixXcd;
using Eigen::MatrixXd;
using std::numbers::pi;

constexpr int kFrequencies = 120;
constexpr double kDecades = 3.6;
constexpr double kNudge = 0.05;  // Deviations.

// Takes in the stretch of a loop's transfer function between two neighbouring frequencies.
void add_crossings(Complex from, Complex to, double frequency, Margins& margins) {
  const double below = std::log(std::norm(from)) / 2;
  const double above = std::log(std::norm(to)) / 2;
  if (below * above < 0) {
    const Complex crossing = from * std::pow(to / from, below / (below - above));
    const double angle = std::arg(-crossing);
    margins.phase = std::min(margins.phase, std::abs(angle) * 180 / pi);
    margins.delay = std::min(margins.delay, (angle < 0 ? angle + 2 * pi : angle) / frequency);
  }
  if (from.imag() * to.imag() <= 0 && from.imag() != to.imag()) {
    const double real = std::lerp(from.real(), to.real(), from.imag() / (from.imag() - to.imag()));
    if (real < 0 && real > -1) margins.gain = std::min(margins.gain, -1 / real);
  }
}

}  // namespace

LinearPlant::LinearPlant(int observations, int width, int window)
    : slopes(window, MatrixXd::Zero(observations, width)) {}

std::vector<LinearPlant> LinearPlant::of(Environment& environment, int lanes, Rng rng) {
  const Spec& spec = environment.spec();
  const int n = spec.observation_size();
  const int window = environment.window();
  History history(spec, lanes, window);
  for (int lane = 0; lane < lanes; ++lane) environment.reset(lane, rng, history);
  Outcome outcome(spec, lanes);
  std::vector<LinearPlant> plants(lanes, LinearPlant(n, spec.width(), window));
  for (int back = 0; back < window; ++back) {
    for (int column = 0; column < spec.width(); ++column) {
      if (column >= spec.measured_size() && column < spec.state_size()) continue;
      const double nudge = kNudge * spec.column(column).deviation;
      for (const double shift : {-nudge, nudge}) {
        History nudged = history;
        for (int lane = 0; lane < lanes; ++lane) {
          nudged.rewrite(lane, window)[(window - 1 - back) * spec.width() + column] +=
              static_cast<float>(shift);
        }
        Rng same_noise = rng;
        environment.step(nudged, same_noise, outcome);
        for (int lane = 0; lane < lanes; ++lane) {
          plants[lane].slopes[back].col(column) +=
              outcome.next.row(lane).head(n).transpose().cast<double>() / (2 * shift);
        }
      }
    }
  }
  return plants;
}

std::optional<LinearPlant> LinearPlant::fitted_to(const Dataset& data) {
  const Spec& spec = data.spec;
  const int n = spec.observation_size();
  const int m = spec.action_size();
  const Past past(data);
  if (past.rows.empty()) return std::nullopt;
  MatrixXd terms(past.terms.rows(), past.terms.cols() + m);
  MatrixXd next(terms.rows(), n);
  terms.leftCols(past.terms.cols()) = past.terms;
  for (Eigen::Index i = 0; i < terms.rows(); ++i) {
    terms.row(i).tail(m) = data.rows.row(past.rows[i]).tail(m).cast<double>();
    next.row(i) = data.rows.row(past.rows[i] + 1).head(n).cast<double>();
  }
  const MatrixXd weights = least_squares(terms, next).transpose();
  LinearPlant plant(n, spec.width(), past.reach + 1);
  plant.slopes[0].rightCols(m) = weights.rightCols(m);
  for (Eigen::Index j = 0; j < std::ssize(past.blocks); ++j) {
    const auto [column, first, last] = past.blocks[j];
    for (int back = std::max(first, 0); back < last; ++back)
      plant.slopes[back].col(column) = weights.col(j) / (last - first);
  }
  return plant;
}

MatrixXcd LinearPlant::at(Complex z) const {
  const Eigen::Index n = slopes.front().rows();
  MatrixXcd sum = MatrixXcd::Zero(n, slopes.front().cols());
  for (auto back = std::ssize(slopes) - 1; back >= 0; --back)
    sum = (sum + slopes[back].cast<Complex>()) / z;
  const MatrixXcd own = MatrixXcd::Identity(n, n) - sum.leftCols(n);
  sum.leftCols(n).setZero();
  return own.inverse().lazyProduct(sum);
}

MatrixXd LinearPlant::step_response(std::span<const PidLoop> loops, int actions, int action,
                                    Input input, int steps) const {
  const Eigen::Index n = slopes.front().rows();
  const Eigen::Index width = slopes.front().cols();
  std::vector<int> lags;  // A long dead time leaves most of them empty.
  for (int back = 0; back < std::ssize(slopes); ++back) {
    if (!slopes[back].isZero(0)) lags.push_back(back);
  }
  MatrixXd path = MatrixXd::Zero(width, steps);
  std::vector<double> integrals(loops.size());
  std::vector<double> rates(loops.size());
  for (int step = 0; step < steps; ++step) {
    for (const int back : lags) {
      if (back < step)
        path.col(step).head(n) += slopes[back].lazyProduct(path.col(step - 1 - back));
    }
    if (input == Input::offset) path(width - actions + action, step) = 1;
    for (std::size_t j = 0; j < loops.size(); ++j) {
      const PidLoop& loop = loops[j];
      const auto y = path.row(loop.target.observation);
      const double r = input == Input::setpoint && loop.action == action ? 1 : 0;
      const double added = loop.integral * (r - y[step]);
      rates[j] =
          std::lerp(y[step] - y[std::max(step - 1, 0)], rates[j], PidLoop::memory(loop.filter));
      path(width - actions + loop.action, step) +=
          loop.gain * (loop.setpoint_weight * r - y[step]) + integrals[j] + added / 2 -
          loop.derivative * rates[j];
      integrals[j] += added;
    }
  }
  return path.transpose();
}

FrequencyResponses::FrequencyResponses(std::span<const LinearPlant> plants, int actions)
    : plants_(plants.begin(), plants.end()), actions_(actions) {
  for (int i = 1; i <= kFrequencies; ++i)
    frequencies_.push_back(pi * std::pow(10, kDecades * (i - kFrequencies) / kFrequencies));
  for (const LinearPlant& plant : plants) {
    std::vector<MatrixXcd>& responses = responses_.emplace_back();
    for (const double frequency : frequencies_)
      responses.emplace_back(plant.at(std::polar(1.0, frequency)).rightCols(actions));
  }
}

std::vector<Complex> FrequencyResponses::mean(int observation, int action) const {
  std::vector<Complex> result(kFrequencies);
  for (const auto& responses : responses_) {
    for (int i = 0; i < kFrequencies; ++i)
      result[i] += responses[i](observation, action) / static_cast<double>(responses_.size());
  }
  return result;
}

std::vector<Margins> FrequencyResponses::margins(std::span<const PidLoop> loops) const {
  const auto count = std::ssize(loops);
  MatrixXcd feedback(count, kFrequencies);
  for (int i = 0; i < kFrequencies; ++i) {
    for (int j = 0; j < count; ++j)
      feedback(j, i) = loops[j].feedback(std::polar(1.0, frequencies_[i]));
  }
  std::vector<Margins> worst(count);
  std::vector<Complex> before(count);
  MatrixXcd sensitivity(count, count);
  for (const auto& responses : responses_) {
    for (int i = 0; i < kFrequencies; ++i) {
      for (int j = 0; j < count; ++j) {
        for (int k = 0; k < count; ++k) {
          sensitivity(j, k) =
              (j == k ? 1.0 : 0.0) +
              feedback(j, i) * responses[i](loops[j].target.observation, loops[k].action);
        }
      }
      sensitivity = sensitivity.inverse().eval();
      for (int j = 0; j < count; ++j) {
        const double size = std::sqrt(std::norm(sensitivity(j, j)));
        worst[j].peak_sensitivity =
            std::max(worst[j].peak_sensitivity, std::isfinite(size) ? size : HUGE_VAL);
        Complex open = 1.0 / sensitivity(j, j) - 1.0;
        if (i + 1 == kFrequencies) open = open.real();  // As it is at half the sampling rate.
        if (i > 0) add_crossings(before[j], open, frequencies_[i], worst[j]);
        before[j] = open;
      }
    }
  }
  return worst;
}

bool FrequencyResponses::are_stable(std::span<const PidLoop> loops) const {
  for (const LinearPlant& plant : plants_) {
    const int third = 40 + 2 * static_cast<int>(plant.slopes.size());
    for (const PidLoop& loop : loops) {
      const MatrixXd path =
          plant.step_response(loops, actions_, loop.action, LinearPlant::Input::offset, 3 * third);
      const Eigen::ArrayXd sizes = path.col(path.cols() - actions_ + loop.action).array().abs();
      if (!sizes.allFinite() || sizes.tail(third).maxCoeff() > 2 * sizes.head(third).maxCoeff())
        return false;
    }
  }
  return true;
}

}  // namespace inlier
