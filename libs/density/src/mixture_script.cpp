#include "inlier/density/mixture_script.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <numbers>

namespace inlier {
namespace {

// Leaves `offsets` [B, K, c] and `terms` [B, K], the log of each unit's weighted density.
constexpr const char* kTerms = R"(
def {0}(self, points: Tensor) -> Tensor:
    offsets = points.double().unsqueeze(1) - self.{0}_means
    offsets = offsets - self.{0}_periods * torch.round(offsets * self.{0}_frequencies)
    white = torch.einsum("bkj,kij->bki", [offsets, self.{0}_whitening])
    terms = self.{0}_log_peaks - 0.5 * (white * white).sum(2)
)";

constexpr const char* kLogDensity = R"(    return torch.logsumexp(terms, 1)
)";

constexpr const char* kConditionalMean =
    R"(    means = self.{0}_levels + (white * self.{0}_slopes).sum(2)
    return (torch.softmax(terms, 1) * means).sum(1)
)";

// The Cholesky factor of a unit's covariance and floor.
Eigen::MatrixXd root(const Mixture& mixture, const Gaussian& unit) {
  Eigen::MatrixXd covariance = unit.covariance;
  covariance.diagonal() += Eigen::VectorXd::Map(mixture.floors().data(), mixture.dimensions());
  return covariance.llt().matrixL();
}

// The mixture's marginal over its first `columns`.
Script terms_script(const Mixture& mixture, const std::string& name, int columns) {
  std::vector<double> means;
  std::vector<double> whitening;
  std::vector<double> log_peaks;
  for (int index = 0; index < mixture.size(); ++index) {
    const Gaussian unit = mixture.unit(index);
    const Eigen::MatrixXd lower = root(mixture, unit).topLeftCorner(columns, columns);
    const Eigen::MatrixXd inverse =
        lower.triangularView<Eigen::Lower>().solve(Eigen::MatrixXd::Identity(columns, columns));
    for (int i = 0; i < columns; ++i) {
      means.push_back(unit.mean[i]);
      for (int j = 0; j < columns; ++j) whitening.push_back(inverse(i, j));
    }
    log_peaks.push_back(std::log(unit.weight / mixture.total_weight()) -
                        lower.diagonal().array().log().sum() -
                        columns * std::log(2 * std::numbers::pi) / 2);
  }
  const std::span<const double> periods = mixture.periods().first(columns);
  std::vector<double> frequencies;
  for (const double period : periods) frequencies.push_back(period > 0 ? 1 / period : 0);

  Script script{.source = fmt::format(kTerms, name)};
  auto& tensors = script.data.tensors;
  tensors[name + "_means"] = Tensor::of(means, {mixture.size(), columns});
  tensors[name + "_whitening"] = Tensor::of(whitening, {mixture.size(), columns, columns});
  tensors[name + "_log_peaks"] = Tensor::of(log_peaks);
  tensors[name + "_periods"] = Tensor::of(periods);
  tensors[name + "_frequencies"] = Tensor::of(frequencies);
  return script;
}

}  // namespace

Script log_density_script(const Mixture& mixture, const std::string& name) {
  Script script = terms_script(mixture, name, mixture.dimensions());
  script.source += kLogDensity;
  return script;
}

Script conditional_mean_script(const Mixture& mixture, const std::string& name) {
  const int last = mixture.dimensions() - 1;
  std::vector<double> levels;
  std::vector<double> slopes;
  for (int index = 0; index < mixture.size(); ++index) {
    const Gaussian unit = mixture.unit(index);
    const Eigen::MatrixXd lower = root(mixture, unit);
    levels.push_back(unit.mean[last]);
    for (int j = 0; j < last; ++j) slopes.push_back(lower(last, j));
  }
  Script script = terms_script(mixture, name, last);
  script.source += fmt::format(kConditionalMean, name);
  script.data.tensors[name + "_levels"] = Tensor::of(levels);
  script.data.tensors[name + "_slopes"] = Tensor::of(slopes, {mixture.size(), last});
  return script;
}

}  // namespace inlier
