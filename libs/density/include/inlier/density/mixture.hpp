#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/matrix.hpp"

namespace inlier {

struct MixtureTable;

/// One unit of a mixture.
struct Gaussian {
  double weight = 1;  ///< The samples that it stands for. Its prior is its share of all weights.
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;  ///< Without the mixture's floor.
};

/// What a mixture says of its last column, given the others.
struct Conditional {
  double mean = 0;
  double variance = 0;
  double log_density = 0;  ///< Of the given columns, in nats.
};

/// How an on-line step discounts a unit that has the share w of the new sample. Its weight W
/// becomes k W + g.
enum class Forgetting : std::uint8_t {
  plain,    ///< k = lambda, g = w.
  local,    ///< k = lambda^w, g = w.
  matched,  ///< k = lambda^w, g = (1 - k) / (1 - lambda): two half samples act as a whole one.
};

/// A Gaussian mixture with full covariances. It computes in float64 and in log space, so every
/// finite point has finite results. Queries need at least one unit, and may run on many threads.
class Mixture {
 public:
  static constexpr int kMaxUnits = 4096;
  static constexpr int kMaxDimensions = 1024;

  Mixture() = default;
  /// floors: [d], positive variances that are added to each covariance wherever it is used.
  /// periods: [d], the length of each axis that wraps, and 0 for the others. On such an axis a
  /// point is measured from a mean the short way round.
  Mixture(std::vector<double> floors, std::vector<double> periods);

  [[nodiscard]] int dimensions() const { return static_cast<int>(floors_.size()); }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::span<const double> floors() const { return floors_; }
  [[nodiscard]] std::span<const double> periods() const { return periods_; }
  [[nodiscard]] double total_weight() const { return total_weight_; }
  [[nodiscard]] Gaussian unit(int index) const;

  void add(const Gaussian& unit) { put(size_, unit); }
  /// Replaces a unit, or adds one where `index` is size().
  void put(int index, const Gaussian& unit);

  /// Adds `factor` times amounts[i] to unit i's mean in the last column. amounts: [size()].
  void raise(std::span<const double> amounts, double factor);

  /// point: [d]. In nats. It stops at `enough` once a single unit gives that much.
  [[nodiscard]] double log_density(std::span<const float> point, double enough = HUGE_VAL) const;
  /// out: [size()], each unit's share of the point. They sum to 1.
  void shares(std::span<const float> point, std::span<double> out) const;

  /// given: [d - 1].
  [[nodiscard]] Conditional condition(std::span<const float> given) const;
  /// The same for several points that begin alike. head: [k]. tails: [out.size(), d - 1 - k].
  void condition(std::span<const float> head, std::span<const float> tails,
                 std::span<Conditional> out) const;

  /// One step of on-line EM. With lambda = 1, one unit keeps the exact moments of the stream.
  void online_step(std::span<const float> point, double lambda, Forgetting forgetting);

  /// One step of batch EM, in which each unit's old mean and covariance count as `inertia` more
  /// samples. points: [N, d]. Returns their mean log density before the step.
  double batch_step(ConstRows points, double inertia = 0);

  void checkpoint(Checkpoint& keep);

  /// One value of each of eight units: what the kernels take in one instruction.
  struct alignas(64) Octet {
    double unit[8];
  };

 private:
  [[nodiscard]] MixtureTable table() const;
  void sum_weights();

  std::vector<double> floors_;
  std::vector<double> periods_;
  int size_ = 0;
  std::vector<Octet> fields_;  // As MixtureTable lays them out.
  double total_weight_ = 0;
  double log_total_weight_ = 0;
};

}  // namespace inlier
