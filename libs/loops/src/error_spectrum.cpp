#include "error_spectrum.hpp"

#include <algorithm>
#include <complex>
#include <numbers>

namespace inlier {
namespace {

using Complex = std::complex<double>;
using Eigen::ArrayXd;
using Eigen::VectorXd;
using std::numbers::pi;

constexpr double kCyclesInAWindow = 6;
constexpr double kBandRatio = 1.25;
constexpr std::int64_t kLongestWindow = 4096;
constexpr std::int64_t kLeastWindow = 32;
constexpr double kLeastExplained = 0.3;

// The Fourier coefficient of each window.
Eigen::ArrayXcd coefficients(const Dataset& data, const VectorXd& values, double frequency,
                             std::int64_t longest) {
  const auto length =
      std::min<std::int64_t>(longest, std::llround(kCyclesInAWindow * 2 * pi / frequency));
  const auto size = static_cast<double>(length);
  std::vector<Complex> probe(length);
  for (std::int64_t i = 0; i < length; ++i) {
    const double at = static_cast<double>(i) + 0.5;
    probe[i] = std::polar(std::pow(std::sin(pi * at / size), 2) / std::sqrt(size), frequency * at);
  }
  std::vector<Complex> result;
  for (const Episode& episode : data.episodes) {
    for (std::int64_t first = episode.begin; first + length <= episode.end; first += length / 2) {
      const double mean = values.segment(first, length).mean();
      Complex sum = 0;
      for (std::int64_t i = 0; i < length; ++i) sum += probe[i] * (values[first + i] - mean);
      result.push_back(sum);
    }
  }
  Eigen::ArrayXcd all(result.size());
  std::ranges::copy(result, all.begin());
  return all;
}

}  // namespace

ErrorSpectrum::ErrorSpectrum(const Dataset& data, const VectorXd& errors) {
  std::int64_t longest = 0;
  for (const Episode& episode : data.episodes)
    longest = std::max(longest, episode.end - episode.begin);
  longest = std::min({longest, errors.size() / 4, kLongestWindow});
  if (longest < kLeastWindow) return;
  std::vector<Eigen::ArrayXcd> bands;
  double frequency = 0.9 * pi;
  while (frequency * static_cast<double>(longest) > 4 * pi) {
    frequencies.push_back(frequency);
    bands.push_back(coefficients(data, errors, frequency, longest));
    frequency /= kBandRatio;
  }
  const auto count = std::ssize(bands);
  ArrayXd total(count);
  ArrayXd windows(count);
  ArrayXd variances = ArrayXd::Zero(count);
  for (int i = 0; i < count; ++i) {
    total[i] = bands[i].abs2().mean();
    variances[i] = total[i] * frequencies[i];
    windows[i] = static_cast<double>(bands[i].size());
  }
  rest = {total, windows};

  double most = kLeastExplained * variances.sum();
  for (int column = data.spec.observation_size(); column < data.spec.measured_size(); ++column) {
    const VectorXd values = data.rows.col(column).cast<double>();
    ArrayXd coherence(count);
    ArrayXd power(count);
    for (int i = 0; i < count; ++i) {
      const Eigen::ArrayXcd cause = coefficients(data, values, frequencies[i], longest);
      power[i] = cause.abs2().mean();
      coherence[i] =
          std::norm(cause.matrix().dot(bands[i].matrix()) / windows[i]) / (power[i] * total[i]);
    }
    // Less what chance gives.
    coherence = ((coherence * windows - 1) / (windows - 1)).max(1e-6).min(0.999);
    if (!((coherence * variances).sum() > most)) continue;
    most = (coherence * variances).sum();
    measured = {coherence * total / power, windows * coherence.square() / (2 * (1 - coherence))};
    // A window cuts some of a response off from its cause, so a little always seems to be left.
    rest = {(1 - coherence) * total, windows * (1 - coherence)};
  }
}

}  // namespace inlier
