#pragma once

#include <memory>
#include <optional>

#include "inlier/core/density.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/density/mixture.hpp"

namespace inlier {

class WideMixture;

/// A Gaussian mixture, fitted by batch EM to a seeded sample of the points. Unlike a KDE, its
/// cost does not grow with the rows, and it holds none of them.
class GmmDensity final : public Density {
 public:
  struct Options {
    std::optional<int> units;
    double bandwidth = 0.05;
    int max_rows = 20000;
    void keys(Keys& key);
  };

  explicit GmmDensity(const Options& options) : options_(options) {}

  void fit(ConstRows points, std::span<const double> periods, Rng& rng) override;
  void log_density(ConstRows points, std::span<float> out) const override;
  void log_density_up_to(ConstRows points, float enough, std::span<float> out) const override;
  [[nodiscard]] graph::Value describe(graph::Value point) const override;
  /// describe(), in a graph that holds the weights already.
  static graph::Value describe_fitted(graph::Value point);
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

 private:
  void prepare_queries();

  Options options_;
  Mixture mixture_;
  std::shared_ptr<const WideMixture> wide_;  // Answers in its place, where there are many columns.
};

}  // namespace inlier
