#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "inlier/core/density.hpp"
#include "inlier/core/keys.hpp"

namespace inlier {

class KdeGrid;
class KdeTree;

/// A Gaussian kernel density estimate, with one bandwidth for every axis. An axis that wraps counts
/// as its (cos, sin) pair, and so as two dimensions of the kernel, as in Lantz, Schieder and Tokic,
/// "Data-Density guided Reinforcement Learning".
class Kde final : public Density {
 public:
  enum class Rule : std::uint8_t { scott, cross_validated };

  struct Options {
    std::optional<double> bandwidth;  ///< In the points' units. Where absent, `rule` chooses it.
    Rule rule = Rule::scott;
    void keys(Keys& key);
  };

  static constexpr std::int64_t kMostPoints = 10'000'000;
  /// log_density() is within this many nats of the exact sum, plus 1e-5 of its own size.
  static constexpr double kErrorNats = 0.01;

  explicit Kde(Options options);
  ~Kde() override;

  /// Cross-validation holds out runs of neighbouring points, so keep them in the order of time.
  void fit(ConstRows points, std::span<const double> periods, Rng& rng) override;
  /// Thread-safe. A point that is not finite gets minus infinity.
  void log_density(ConstRows points, std::span<float> out) const override;
  /// Holds every point that was fitted.
  [[nodiscard]] graph::Value describe(graph::Value point) const override;
  [[nodiscard]] Json choices() const override;
  void checkpoint(Checkpoint& keep) override;

  [[nodiscard]] double bandwidth() const { return bandwidth_; }
  /// The log density at a fitted point that has no other near it.
  [[nodiscard]] double log_lone_peak() const;

 private:
  void index();

  Options options_;
  Matrix points_;
  std::vector<double> periods_;
  double bandwidth_ = 0;
  std::unique_ptr<const KdeTree> tree_;
  std::unique_ptr<const KdeGrid> grid_;
};

/// Scott's rule for axes of unit spread.
double scott_bandwidth(std::int64_t points, std::int64_t dimensions);

}  // namespace inlier
