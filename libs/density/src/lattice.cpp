#include "lattice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace inlier {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

double nodes_across(const Extent& extent, double step) {
  constexpr double kFewestRoundACircle = 32;
  if (extent.period > 0) return std::max(kFewestRoundACircle, std::ceil(extent.period / step));
  return std::ceil((extent.high - extent.low) / step) + 1;
}

// The squared distance along a line to the nearest of some sources, each of which already lies
// some way off the line. Felzenszwalb and Huttenlocher, "Distance Transforms of Sampled Functions".
class LowerEnvelope {
 public:
  explicit LowerEnvelope(const Lattice::Axis& axis) : axis_(axis) {}

  /// Sources come in order of `place`, which counts nodes.
  void add(double place, double squared) { sources_.push_back({place * axis_.step, squared}); }

  /// Writes the line that starts at `out`, and forgets the sources.
  void flush(float* out) {
    if (sources_.empty()) return;
    lowest_.clear();
    const int turns = axis_.wraps() ? 1 : 0;
    for (int turn = -turns; turn <= turns; ++turn) {
      for (const Parabola& source : sources_) {
        insert({source.place + turn * axis_.period, source.height});
      }
    }
    std::size_t at = 0;
    for (std::int64_t i = 0; i < axis_.size; ++i) {
      const double place = static_cast<double>(i) * axis_.step;
      while (at + 1 < lowest_.size() && lowest_[at + 1].from < place) ++at;
      const double along = place - lowest_[at].place;
      out[i * axis_.stride] = static_cast<float>(along * along + lowest_[at].height);
    }
    sources_.clear();
  }

 private:
  struct Parabola {
    double place;
    double height;
    double from = -kInfinity;  ///< Where it becomes the lowest.
  };

  void insert(Parabola next) {
    while (!lowest_.empty()) {
      const Parabola& last = lowest_.back();
      const double gap = next.place - last.place;
      if (gap <= 0) return;  // The level touches 0 at a node: two crossings in one place.
      next.from = (next.place + last.place + (next.height - last.height) / gap) / 2;
      if (next.from > last.from) break;
      lowest_.pop_back();
    }
    lowest_.push_back(next);
  }

  Lattice::Axis axis_;
  std::vector<Parabola> sources_;
  std::vector<Parabola> lowest_;
};

// Squared distances to the crossings that lie on lines along `crossed`.
std::vector<float> to_crossings(const Lattice& lattice, const Lattice::Axis& crossed,
                                std::span<const float> level) {
  std::vector<float> squared(level.size(), kInfinity);
  LowerEnvelope crossings(crossed);
  for (const std::int64_t first : lattice.lines_along(crossed)) {
    for (std::int64_t i = 0; i < crossed.size - (crossed.wraps() ? 0 : 1); ++i) {
      const double here = level[first + i * crossed.stride];
      const double next = level[first + crossed.wrapped(i + 1) * crossed.stride];
      if ((here > 0) != (next > 0)) crossings.add(static_cast<double>(i) + here / (here - next), 0);
    }
    crossings.flush(&squared[first]);
  }
  for (const Lattice::Axis& axis : lattice.axes) {
    if (&axis == &crossed) continue;
    LowerEnvelope envelope(axis);
    for (const std::int64_t first : lattice.lines_along(axis)) {
      for (std::int64_t i = 0; i < axis.size; ++i) {
        const float height = squared[first + i * axis.stride];
        if (height < kInfinity) envelope.add(static_cast<double>(i), height);
      }
      envelope.flush(&squared[first]);
    }
  }
  return squared;
}

}  // namespace

Lattice Lattice::over(std::span<const Extent> extents, double finest, std::int64_t most_nodes) {
  const auto count = [&](double step) {
    double nodes = 1;
    for (const Extent& extent : extents) nodes *= nodes_across(extent, step);
    return nodes;
  };
  double step = finest;
  while (count(step) > static_cast<double>(most_nodes)) step *= 1.02;

  Lattice lattice;
  std::int64_t stride = 1;
  for (const Extent& extent : extents) {
    const double size = nodes_across(extent, step);
    const bool wraps = extent.period > 0;
    lattice.axes.push_back({.low = wraps ? -extent.period / 2 : extent.low,
                            .step = wraps ? extent.period / size : step,
                            .period = extent.period,
                            .size = static_cast<std::int64_t>(size),
                            .stride = stride});
    stride *= lattice.axes.back().size;
  }
  return lattice;
}

double Lattice::longest_step() const { return std::ranges::max(axes, {}, &Axis::step).step; }

std::vector<std::int64_t> Lattice::lines_along(const Axis& axis) const {
  std::vector<std::int64_t> firsts;
  for (std::int64_t block = 0; block < nodes(); block += axis.size * axis.stride) {
    for (std::int64_t i = 0; i < axis.stride; ++i) firsts.push_back(block + i);
  }
  return firsts;
}

std::vector<float> signed_distance(const Lattice& lattice, std::span<const float> level) {
  std::vector<float> distance(level.size(), kInfinity);
  for (const Lattice::Axis& axis : lattice.axes) {
    const std::vector<float> squared = to_crossings(lattice, axis, level);
    for (std::size_t i = 0; i < level.size(); ++i) distance[i] = std::min(distance[i], squared[i]);
  }
  for (std::size_t i = 0; i < level.size(); ++i) {
    distance[i] = level[i] > 0 ? std::sqrt(distance[i]) : -std::sqrt(distance[i]);
  }
  return distance;
}

}  // namespace inlier
