#include "plausible_plants.hpp"

#include <algorithm>
#include <optional>

#include "error_spectrum.hpp"

namespace inlier {
namespace {

using Complex = std::complex<double>;
using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// No real plant has the form below, so a band counts for no more than this many values.
constexpr double kMostWeight = 100;
// Bands overlap, and a plant's lags can pass for its loads' own: the likelihood is too sure.
constexpr double kTemper = 4;
constexpr int kDrawn = 20'000;
constexpr int kSampled = 400;
constexpr double kLagMismatch = 0.7;  // The deviation of a load's lag, in its logarithm.

// y = slope z^-delay / (z - kept) (1 - sensor) z / (z - sensor) u. Loads have a main lag of their
// own.
struct Candidate {
  double slope;
  double kept;
  double kept_of_loads;
  double sensor;
  int delay;
  double misfit = 0;

  [[nodiscard]] LinearPlant plant() const {
    LinearPlant result(1, 2, std::max(delay + 1, 2));
    result.slopes[0](0, 0) = kept + sensor;
    result.slopes[1](0, 0) = -kept * sensor;
    result.slopes[delay](0, 1) = slope * (1 - sensor);
    return result;
  }
};

// Whittle's deviance, at the best strengths of the sources. sources: [bands, count].
double deviance(const Powers& powers, MatrixXd sources) {
  constexpr int kRounds = 30;
  const ArrayXd weights = powers.weights.min(kMostWeight);
  sources.array().colwise() /= powers.values;
  VectorXd strengths(sources.cols());
  for (Eigen::Index j = 0; j < strengths.size(); ++j)
    strengths[j] = 0.5 / (sources.col(j).array() * weights.min(1)).maxCoeff();
  ArrayXd ratios = sources.lazyProduct(strengths).array().inverse();
  for (int round = 0; round < kRounds; ++round) {
    const VectorXd below = weights * ratios;
    const VectorXd above = below.array() * ratios;
    for (Eigen::Index j = 0; j < strengths.size(); ++j)
      strengths[j] *= sources.col(j).dot(above) / sources.col(j).dot(below);
    ratios = sources.lazyProduct(strengths).array().inverse();
  }
  return 2 * (weights * (ratios - ratios.log() - 1)).sum();
}

// The error is the loop's answer to sensor noise, to a measured load and to unmeasured ones of any
// memory, plus whatever the logging added.
class SpectrumFit {
 public:
  SpectrumFit(const ErrorSpectrum& spectrum, const PidLoop& loop, double reset)
      : spectrum_(spectrum), loads_(spectrum.frequencies.size(), 6) {
    for (Eigen::Index i = 0; i < loads_.rows(); ++i) {
      const Complex z = std::polar(1.0, spectrum.frequencies[i]);
      const auto lag = [&](double steps) { return 1 / std::norm(z - PidLoop::memory(steps)); };
      loads_.row(i) << 1, lag(reset / 4), lag(reset), lag(4 * reset), lag(100 * reset),
          lag(4 * reset) * lag(reset);
      points_.push_back(z);
      feedback_.push_back(loop.feedback(z));
    }
  }

  [[nodiscard]] double misfit(const Candidate& plant) const {
    MatrixXd unmeasured(loads_.rows(), loads_.cols() + 2);
    MatrixXd measured(loads_.rows(), 2);
    for (Eigen::Index i = 0; i < loads_.rows(); ++i) {
      const Complex z = points_[i];
      const Complex sensor = (1 - plant.sensor) * z / (z - plant.sensor);
      const Complex delay = std::polar(1.0, -plant.delay * spectrum_.frequencies[i]);
      const double passed =
          1 / std::norm(1.0 + feedback_[i] * plant.slope * sensor * delay / (z - plant.kept));
      // A load may or may not pass through the second lag.
      const double direct = passed / std::norm(z - plant.kept_of_loads);
      measured.row(i) << direct, direct * std::norm(sensor);
      unmeasured.row(i) << 1, passed, measured(i, 1) * loads_.row(i);
    }
    return deviance(spectrum_.rest, std::move(unmeasured)) +
           (spectrum_.measured.values.size() > 0 ? deviance(spectrum_.measured, std::move(measured))
                                                 : 0);
  }

 private:
  const ErrorSpectrum& spectrum_;
  MatrixXd loads_;
  std::vector<Complex> points_;
  std::vector<Complex> feedback_;
};

// Evenly spread in the logarithm of each time and gain.
std::vector<Candidate> draw_candidates(const PidLoop& loop, double reset) {
  Rng rng(0);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, rng.uniform());
  };
  std::vector<Candidate> candidates;
  while (std::ssize(candidates) < kDrawn) {
    const double lag = between(0.1 * reset, 50 * reset);
    const double late = between(0.3, 4 * reset);
    const double as_delay = rng.uniform();
    candidates.push_back(
        {.slope = between(0.03 / reset, 1) / (loop.gain + loop.integral),
         .kept = PidLoop::memory(lag),
         .kept_of_loads = PidLoop::memory(lag * std::exp(kLagMismatch * rng.normal())),
         .sensor = PidLoop::memory(late * (1 - as_delay)),
         .delay = static_cast<int>(std::lround(late * as_delay))});
  }
  return candidates;
}

}  // namespace

std::vector<MatrixXd> plausible_responses(const Dataset& data, const VectorXd& errors,
                                          const PidLoop& loop, LinearPlant::Input input) {
  constexpr double kResetWithoutIntegral = 30;
  const ErrorSpectrum spectrum(data, errors);
  if (spectrum.frequencies.empty()) return {};
  const double reset = loop.integral == 0 ? kResetWithoutIntegral
                                          : std::clamp(loop.gain / loop.integral, 5.0, 500.0);
  std::vector<Candidate> candidates = draw_candidates(loop, reset);
  const SpectrumFit fit(spectrum, loop, reset);
  for (Candidate& candidate : candidates) candidate.misfit = fit.misfit(candidate);
  std::erase_if(candidates, [](const Candidate& one) { return !std::isfinite(one.misfit); });
  std::ranges::sort(candidates, {}, &Candidate::misfit);

  std::array alone = {loop};
  alone[0].action = alone[0].target.observation = 0;
  const auto steps = static_cast<int>(std::clamp(40 * reset, 600.0, 6000.0));
  const auto stable_response = [&](const Candidate& candidate) -> std::optional<MatrixXd> {
    MatrixXd path = candidate.plant().step_response(alone, 1, 0, input, steps);
    const ArrayXd away = (path.col(0).array() - path(steps - 1, 0)).abs();
    if (path.allFinite() && away.tail(steps / 4).maxCoeff() < 0.2 * away.head(steps / 4).maxCoeff())
      return path;
    return std::nullopt;
  };
  candidates.erase(candidates.begin(), std::ranges::find_if(candidates, [&](const Candidate& one) {
                     return stable_response(one).has_value();
                   }));
  if (candidates.empty()) return {};

  // Where even the best fits badly, differences of misfit mean that much less.
  const double least = candidates.front().misfit;
  const double spread =
      kTemper * std::max(1.0, least / static_cast<double>(spectrum.frequencies.size()));
  const auto weight = [&](const Candidate& one) {
    return std::exp((least - one.misfit) / (2 * spread));
  };
  double total = 0;
  for (const Candidate& candidate : candidates) total += weight(candidate);
  std::vector<MatrixXd> responses;
  double share = 0;
  int drawn = 0;
  for (const Candidate& candidate : candidates) {
    share += weight(candidate) / total;
    for (; drawn < kSampled * share; ++drawn) {
      if (std::optional<MatrixXd> path = stable_response(candidate))
        responses.push_back(std::move(*path));
    }
  }
  return responses;
}

}  // namespace inlier
