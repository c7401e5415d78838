#include "kde_grid.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "inlier/core/statistics.hpp"

namespace inlier {
namespace {

constexpr int kTaps = 6;
constexpr double kRelativeError = 0.007;
constexpr double kReach = 7;  // Bandwidths at which the kernel is cut off: 2e-11 of its peak.
constexpr float kUntrusted = std::numeric_limits<float>::quiet_NaN();

// The nodes around a point, and their Lagrange weights. An absent axis has one node, of weight 1.
class Stencil {
 public:
  /// False where the stencil would leave the lattice.
  bool place(const Lattice& lattice, std::span<const float> point) {
    for (int a = 0; a < lattice.dimensions(); ++a) {
      const Lattice::Axis& axis = lattice.axes[a];
      const auto size = static_cast<double>(axis.size);
      double place = (point[a] - axis.low) / axis.step;
      if (axis.wraps()) {
        if (place < 0 || place >= size) place = size / 2 + std::remainder(place - size / 2, size);
      } else if (place < 2 || place >= size - 3) {
        return false;
      }
      const auto cell = static_cast<std::int64_t>(place);
      const double t = place - static_cast<double>(cell);
      const double low = (t + 2) * (t + 1);
      const double middle = t * (t - 1);
      const double high = (t - 2) * (t - 3);
      weights_[a] = {(t + 1) * middle * high * (-1.0 / 120), (t + 2) * middle * high * (1.0 / 24),
                     low * (t - 1) * high * (-1.0 / 12),     low * t * high * (1.0 / 12),
                     low * middle * (t - 3) * (-1.0 / 24),   low * middle * (t - 2) * (1.0 / 120)};
      for (int i = 0; i < kTaps; ++i) offsets_[a][i] = axis.wrapped(cell - 2 + i) * axis.stride;
      taps_[a] = kTaps;
    }
    return true;
  }

  void spread(std::span<double> values) const {
    for_each_line([&](std::int64_t line, double weight) {
      for (int i = 0; i < kTaps; ++i) values[line + offsets_[0][i]] += weight * weights_[0][i];
    });
  }

  [[nodiscard]] double read(std::span<const float> values) const {
    double total = 0;
    for_each_line([&](std::int64_t line, double weight) {
      double along = 0;
      for (int i = 0; i < kTaps; ++i) along += weights_[0][i] * values[line + offsets_[0][i]];
      total += weight * along;
    });
    return total;
  }

 private:
  template <class Use>
  void for_each_line(Use use) const {
    for (int k = 0; k < taps_[2]; ++k) {
      for (int j = 0; j < taps_[1]; ++j) {
        use(offsets_[2][k] + offsets_[1][j], weights_[2][k] * weights_[1][j]);
      }
    }
  }

  std::array<int, kMostLatticeAxes> taps_{1, 1, 1};
  std::array<std::array<double, kTaps>, kMostLatticeAxes> weights_{{{1}, {1}, {1}}};
  std::array<std::array<std::int64_t, kTaps>, kMostLatticeAxes> offsets_{};
};

// The kernel's sixth derivative at z bandwidths, relative to the kernel: a Hermite polynomial.
double sixth_derivative(double z) {
  const double square = z * z;
  return std::abs(((square - 15) * square + 45) * square - 15);
}

enum class Kernel : std::uint8_t { exact, with_error };

// The kernel at whole steps along `axis`, with the centre at size / 2.
Eigen::ArrayXd sample(Kernel kernel, const Lattice::Axis& axis, double bandwidth) {
  const double radius = axis.period / (2 * std::numbers::pi);
  const auto bandwidths = [&](std::int64_t steps) {
    const double along = static_cast<double>(steps) * axis.step;
    return (axis.wraps() ? 2 * radius * std::sin(along / (2 * radius)) : along) / bandwidth;
  };
  std::int64_t reach = 0;
  while (reach < axis.size / (axis.wraps() ? 2 : 1) && bandwidths(reach) < kReach) ++reach;
  Eigen::ArrayXd taps(axis.wraps() ? std::min(2 * reach + 1, axis.size) : 2 * reach + 1);
  const double step = axis.step / bandwidth;
  for (Eigen::Index i = 0; i < taps.size(); ++i) {
    const double z = bandwidths(i - taps.size() / 2);
    taps[i] = std::exp(-z * z / 2);
    if (kernel == Kernel::exact) continue;
    // Lagrange's remainder is 5/1024 step^6 of the sixth derivative, once in and once out.
    const double steepest = std::max(sixth_derivative(z - step), sixth_derivative(z + step));
    taps[i] *= 1 + 2 * (5.0 / 1024) * std::pow(step, kTaps) * steepest;
  }
  return taps;
}

std::vector<double> convolved(std::vector<double> values, const Lattice& lattice, Kernel kernel,
                              double bandwidth) {
  for (const Lattice::Axis& axis : lattice.axes) {
    const Eigen::ArrayXd taps = sample(kernel, axis, bandwidth);
    const Eigen::Index before = taps.size() / 2;
    Eigen::ArrayXd padded(axis.size + taps.size());
    for (const std::int64_t first : lattice.lines_along(axis)) {
      double* line = &values[first];
      padded.setZero();
      for (std::int64_t i = 0; i < axis.size; ++i) {
        if (const double value = line[i * axis.stride]; value != 0) {
          padded.segment(i, taps.size()) += value * taps;
        }
      }
      if (axis.wraps()) {
        const Eigen::Index after = taps.size() - before;
        padded.segment(axis.size, before) += padded.head(before);
        padded.segment(before, after) += padded.tail(after);
      }
      for (std::int64_t i = 0; i < axis.size; ++i) line[i * axis.stride] = padded[before + i];
    }
  }
  return values;
}

// The least distance from `node` to any point whose stencil leaves the lattice.
double distance_to_strays(const Lattice& lattice, std::int64_t node) {
  double least = std::numeric_limits<double>::infinity();
  for (const Lattice::Axis& axis : lattice.axes) {
    if (axis.wraps()) continue;
    const std::int64_t index = axis.index_of(node);
    const std::int64_t steps = std::min(index, axis.size - 1 - index) - 2;
    least = std::min(least, static_cast<double>(steps) * axis.step);
  }
  return std::max(least, 0.0);
}

}  // namespace

std::unique_ptr<KdeGrid> KdeGrid::of(ConstRows points, std::span<const double> periods,
                                     double bandwidth) {
  constexpr Eigen::Index kFewestPoints = 1000;
  constexpr double kFinestStep = 1.0 / 8;  // In bandwidths.
  constexpr double kCoarsestStep = 0.4;
  constexpr std::int64_t kCheapNodes = 1 << 18;
  constexpr std::int64_t kMostNodes = 1 << 22;
  if (points.cols() > kMostLatticeAxes || points.rows() < kFewestPoints) return nullptr;

  // Far points would stretch the lattice, so it leaves ever more of each tail to the tree.
  for (const double tail : {0.0, 1e-4, 1e-3, 1e-2, 1e-1}) {
    const double padding = (tail == 0 ? kReach : kReach / 2) * bandwidth;
    std::vector<Extent> extents;
    for (Eigen::Index axis = 0; axis < points.cols(); ++axis) {
      const std::vector<double> values(points.col(axis).begin(), points.col(axis).end());
      extents.push_back(
          {quantile(values, tail) - padding, quantile(values, 1 - tail) + padding, periods[axis]});
    }
    Lattice lattice = Lattice::over(extents, kFinestStep * bandwidth, kCheapNodes);
    if (lattice.longest_step() > kCoarsestStep * bandwidth) {
      lattice = Lattice::over(extents, kCoarsestStep * bandwidth, kMostNodes);
    }
    if (lattice.longest_step() <= kCoarsestStep * bandwidth) {
      return std::make_unique<KdeGrid>(std::move(lattice), points, bandwidth);
    }
  }
  return nullptr;
}

KdeGrid::KdeGrid(Lattice lattice, ConstRows points, double bandwidth)
    : lattice_(std::move(lattice)), sums_(lattice_.nodes(), kUntrusted) {
  std::vector<double> weights(lattice_.nodes());
  double strays = 0;
  Stencil stencil;
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    if (stencil.place(lattice_, row_span(points, i))) {
      stencil.spread(weights);
    } else {
      ++strays;
    }
  }
  const std::vector<double> sums = convolved(weights, lattice_, Kernel::exact, bandwidth);
  const std::vector<double> uppers =
      convolved(std::move(weights), lattice_, Kernel::with_error, bandwidth);

  const double cut_off = static_cast<double>(points.rows()) * std::exp(-kReach * kReach / 2);
  for (std::int64_t node = 0; node < lattice_.nodes(); ++node) {
    const double spare =
        kRelativeError * sums[node] - std::abs(uppers[node] - sums[node]) - cut_off;
    if (spare <= 0) continue;
    if (strays > 0) {
      const double z = distance_to_strays(lattice_, node) / bandwidth;
      if (strays * std::exp(-z * z / 2) > spare) continue;
    }
    sums_[node] = static_cast<float>(sums[node]);
  }
}

double KdeGrid::sum(std::span<const float> point) const {
  Stencil stencil;
  return stencil.place(lattice_, point) ? stencil.read(sums_) : kUntrusted;
}

}  // namespace inlier
