#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "inlier/core/density.hpp"
#include "lattice.hpp"

namespace inlier {

/// Where a point lies in relation to a region.
struct Standing {
  float depth;
  bool outside;
};

/// A region of up to three dimensions, as two signed distances on a lattice: to the edge, where the
/// density meets the threshold, and to the core, which is what remains inside the margin.
class CoverMap {
 public:
  struct Settings {
    double bandwidth;
    double log_threshold;
    double reach;                  ///< Bandwidths beyond the points' box at which cover must end.
    std::optional<double> margin;  ///< In bandwidths; chosen where absent.
  };

  CoverMap() = default;
  /// `points` are those that `density` was fitted on.
  CoverMap(const Density& density, ConstRows points, std::span<const double> periods,
           const Settings& settings);

  /// On an axis that wraps, `point` lies within half a period of 0.
  [[nodiscard]] Standing locate(std::span<const double> point) const;
  [[nodiscard]] double margin() const { return margin_; }

  [[nodiscard]] Archive weights() const;
  /// Whether locate() is not outside, in a graph that holds those weights. point: [1, d].
  static graph::Value describe(graph::Value point);
  void checkpoint(Checkpoint& keep);

 private:
  Lattice lattice_;
  double bandwidth_ = 0;
  double margin_ = 0;
  double tick_ = 0;                 ///< The length in which both distances are counted.
  std::vector<std::uint8_t> edge_;  ///< Offset and clamped: only its change of sign matters.
  std::vector<float> core_;
};

}  // namespace inlier
