#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inlier/core/checkpoint.hpp"

namespace inlier {

/// Above this, a lattice fine enough to follow a density has too many nodes.
inline constexpr int kMostLatticeAxes = 3;

/// What one axis must span: [low, high], or one whole period where that is not 0.
struct Extent {
  double low = 0;
  double high = 0;
  double period = 0;
};

/// Evenly spaced nodes, numbered with the first axis running fastest.
struct Lattice {
  struct Axis {
    double low = 0;
    double step = 0;
    double period = 0;
    std::int64_t size = 0;
    std::int64_t stride = 0;

    [[nodiscard]] bool wraps() const { return period > 0; }
    [[nodiscard]] std::int64_t index_of(std::int64_t node) const { return node / stride % size; }
    /// `index` brought back on to an axis that wraps, from within one period of it.
    [[nodiscard]] std::int64_t wrapped(std::int64_t index) const {
      if (index < 0) return index + size;
      return index < size ? index : index - size;
    }
  };

  /// The finest lattice of at most `most_nodes` whose step is no less than `finest`.
  static Lattice over(std::span<const Extent> extents, double finest, std::int64_t most_nodes);

  [[nodiscard]] int dimensions() const { return static_cast<int>(axes.size()); }
  [[nodiscard]] std::int64_t nodes() const { return axes.back().size * axes.back().stride; }
  [[nodiscard]] double longest_step() const;
  /// The first node of every line that runs along `axis`.
  [[nodiscard]] std::vector<std::int64_t> lines_along(const Axis& axis) const;

  void checkpoint(Checkpoint& keep) { keep("axes", axes); }

  std::vector<Axis> axes;
};

/// Each node's Euclidean distance to where `level` changes sign between neighbours: positive where
/// `level` is, and otherwise negative. It is infinite if the sign never changes.
std::vector<float> signed_distance(const Lattice& lattice, std::span<const float> level);

}  // namespace inlier
