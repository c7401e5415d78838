#pragma once

#include <span>
#include <vector>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/graph.hpp"
#include "inlier/core/rng.hpp"
#include "inlier/core/spec.hpp"

namespace inlier {

/// Turns states into the points that a region's density sees: some of their columns, free of units
/// and uncorrelated. An angle stays in radians and wraps, unless the logs keep it in a narrow arc.
class Whitening {
 public:
  /// No coordinate of a point lies farther from 0.
  static constexpr double kFarthest = 1e12;

  Whitening(const Spec& spec, std::vector<int> columns);

  /// states: [N, n + d], with N at least 1. Returns their points, less the far outliers, and each
  /// moved at random within its sensors' resolution.
  Matrix fit(ConstRows states, Rng rng);

  /// False for a state that is not finite, or whose angle is too large to have a direction.
  bool place(std::span<const float> state, std::span<double> point) const;
  /// The same for many, in float32. `unusable` is 1 where that is false.
  [[nodiscard]] Matrix place(ConstRows states, std::span<std::uint8_t> unusable) const;
  /// The points of the states that are no far outliers.
  [[nodiscard]] Matrix place_typical(ConstRows states) const;

  [[nodiscard]] const std::vector<int>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<double>& periods() const { return periods_; }

  [[nodiscard]] Archive weights() const;
  /// place(), in a graph that holds those weights: whether the state is usable, and its point.
  static std::pair<graph::Value, graph::Value> describe(graph::Value state);
  void checkpoint(Checkpoint& keep);
  /// Whether it is no far outlier.
  [[nodiscard]] bool is_typical(std::span<const float> state) const;

 private:
  [[nodiscard]] bool is_usable(std::span<const float> state) const;
  /// A state's distance from the centre along one axis, before whitening.
  [[nodiscard]] double offset(std::span<const float> state, std::size_t axis) const;
  /// The offsets of the states that lie within every fence.
  [[nodiscard]] Eigen::MatrixXd typical_offsets(ConstRows states) const;

  std::vector<int> columns_;
  std::vector<float> limits_;  ///< [n + d]: the largest usable magnitude.
  std::vector<double> turns_;  ///< 2 pi for an angle, and otherwise 0.
  std::vector<double> periods_;
  std::vector<double> centre_;
  std::vector<double> low_fences_;  ///< Offsets beyond these are far outliers.
  std::vector<double> high_fences_;
  Eigen::MatrixXd matrix_;  ///< point = offsets * matrix. Upper triangular.
  Matrix rounded_;          ///< The same in float32.
};

}  // namespace inlier
