#include "cover_map.hpp"

#include <algorithm>
#include <array>

#include "inlier/core/error.hpp"
#include "inlier/core/statistics.hpp"

namespace inlier {
namespace {

constexpr std::array<double, kMostLatticeAxes> kFinestStep = {1.0 / 16, 1.0 / 6, 1.0 / 4};
constexpr std::int64_t kMostNodes = 1 << 20;
constexpr double kUsualMargin = 1.5;
constexpr double kMostRowsInMargin = 0.02;

// A byte then spans four steps each way, so no cell that the edge crosses has a clamped corner.
constexpr double kTicksPerStep = 32;
constexpr int kEdgeByte = 128;
constexpr float kMostTicks = 1e9F;  // Stands for infinity, where cover goes all round a circle.

std::int64_t cells_along(const Lattice::Axis& axis) { return axis.size - (axis.wraps() ? 0 : 1); }

// The corners of the cell nearest to a point, with their weights in linear interpolation.
class Cell {
 public:
  template <class Real>
  Cell(const Lattice& lattice, std::span<const Real> point) {
    nodes_[0] = 0;
    weights_[0] = 1;
    for (int a = 0; a < lattice.dimensions(); ++a) {
      const Lattice::Axis& axis = lattice.axes[a];
      const double wanted = (point[a] - axis.low) / axis.step;
      const double place = std::clamp(wanted, 0.0, static_cast<double>(cells_along(axis)));
      const auto cell = std::min(static_cast<std::int64_t>(place), cells_along(axis) - 1);
      const double share = place - static_cast<double>(cell);
      for (int i = 0; i < corners_; ++i) {
        nodes_[corners_ + i] = nodes_[i] + axis.wrapped(cell + 1) * axis.stride;
        weights_[corners_ + i] = weights_[i] * share;
        nodes_[i] += cell * axis.stride;
        weights_[i] *= 1 - share;
      }
      corners_ *= 2;
      const double beyond = axis.wraps() ? 0 : (wanted - place) * axis.step;
      squared_beyond_ += beyond * beyond;
    }
  }

  template <class Value>
  [[nodiscard]] double read(const std::vector<Value>& values, int zero = 0) const {
    double sum = 0;
    for (int i = 0; i < corners_; ++i) sum += weights_[i] * (values[nodes_[i]] - zero);
    return sum;
  }

  [[nodiscard]] std::span<const std::int64_t> nodes() const {
    return std::span(nodes_).first(corners_);
  }
  /// How far the point lies off the lattice.
  [[nodiscard]] double beyond() const { return std::sqrt(squared_beyond_); }

 private:
  int corners_ = 1;
  double squared_beyond_ = 0;
  std::array<std::int64_t, 1 << kMostLatticeAxes> nodes_;
  std::array<double, 1 << kMostLatticeAxes> weights_;
};

bool on_border(const Lattice& lattice, std::int64_t node) {
  return std::ranges::any_of(lattice.axes, [&](const Lattice::Axis& axis) {
    return !axis.wraps() && axis.index_of(node) % (axis.size - 1) == 0;
  });
}

// Nats under the threshold at each node. It floods outwards from the points, and so spares the
// density the empty space, where it is slowest. The lattice's border is never covered.
std::vector<float> shortfall(const Lattice& lattice, const Density& density, ConstRows points,
                             double log_threshold) {
  std::vector<float> level(lattice.nodes(), 1);
  std::vector<bool> reached(lattice.nodes());
  std::vector<std::int64_t> wave;
  const auto reach = [&](std::int64_t node) {
    if (!reached[node] && !on_border(lattice, node)) wave.push_back(node);
    reached[node] = true;
  };
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    const Cell cell(lattice, row_span(points, i));
    for (const std::int64_t node : cell.nodes()) reach(node);
  }
  while (!wave.empty()) {
    std::vector<std::int64_t> nodes = std::exchange(wave, {});
    std::ranges::sort(nodes);  // Neighbours share the density's memory.
    Matrix places(std::ssize(nodes), lattice.dimensions());
    for (Eigen::Index i = 0; i < places.rows(); ++i) {
      for (int a = 0; a < lattice.dimensions(); ++a) {
        const Lattice::Axis& axis = lattice.axes[a];
        places(i, a) = axis.low + static_cast<double>(axis.index_of(nodes[i])) * axis.step;
      }
    }
    std::vector<float> logs(nodes.size());
    density.log_density(places, logs);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      level[nodes[i]] = static_cast<float>(log_threshold - logs[i]);
      if (level[nodes[i]] > 0) continue;
      for (const Lattice::Axis& axis : lattice.axes) {
        const std::int64_t index = axis.index_of(nodes[i]);
        for (const int way : {-1, 1}) {
          reach(nodes[i] + (axis.wrapped(index + way) - index) * axis.stride);
        }
      }
    }
  }
  return level;
}

// The usual margin, cut where it would take in too many of the covered points.
double choose_margin(const Lattice& lattice, const std::vector<float>& edge, ConstRows points,
                     double bandwidths_per_tick) {
  std::vector<double> insets;
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    const double distance = Cell(lattice, row_span(points, i)).read(edge);
    if (distance <= 0) insets.push_back(-distance * bandwidths_per_tick);
  }
  if (insets.empty()) return 0;
  // Rounded down, so that it reads well and a node inside the margin is sure to remain.
  const double most = std::floor(100 * quantile(std::move(insets), kMostRowsInMargin)) / 100;
  return std::min(kUsualMargin, most);
}

bool has_inside(const std::vector<float>& level) { return std::ranges::min(level) <= 0; }

// The edge's bytes where a cell around the node has corners on both sides, and 0 or 255 elsewhere.
// Every point is then on the same side as before, and the long runs take little room in a PLC.
std::vector<std::uint8_t> narrow_band(const graph::Graph& graph) {
  constexpr std::uint8_t kInside = 1;
  constexpr std::uint8_t kOutside = 2;
  std::vector<std::uint8_t> bytes = graph.weights().tensor("region_edge").values<std::uint8_t>();
  const std::vector<int> sizes = graph.indices("region_sizes");
  const std::vector<int> strides = graph.indices("region_strides");
  std::vector<std::uint8_t> sides(bytes.size());
  std::ranges::transform(bytes, sides.begin(),
                         [&](std::uint8_t byte) { return byte <= kEdgeByte ? kInside : kOutside; });
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::int64_t size = std::max(sizes[axis], 1);
    const std::int64_t stride = std::max(strides.at(axis), 1);
    const std::vector<std::uint8_t> before = sides;
    for (std::int64_t node = 0; node < std::ssize(sides); ++node) {
      const std::int64_t next = node + (node / stride % size + 1 < size ? 1 : 1 - size) * stride;
      sides[node] |= before.at(next);
      sides[next] |= before[node];
    }
  }
  for (std::size_t node = 0; node < bytes.size(); ++node) {
    if (sides[node] != (kInside | kOutside)) bytes[node] = sides[node] == kInside ? 0 : 255;
  }
  return bytes;
}

}  // namespace

CoverMap::CoverMap(const Density& density, ConstRows points, std::span<const double> periods,
                   const Settings& settings)
    : bandwidth_(settings.bandwidth) {
  std::vector<Extent> extents(points.cols());
  const double padding = settings.reach * bandwidth_;
  for (Eigen::Index axis = 0; axis < points.cols(); ++axis) {
    extents[axis] = {points.col(axis).minCoeff() - padding, points.col(axis).maxCoeff() + padding,
                     periods[axis]};
  }
  lattice_ = Lattice::over(extents, kFinestStep[points.cols() - 1] * bandwidth_, kMostNodes);
  tick_ = lattice_.longest_step() / kTicksPerStep;
  const auto ticks_to_zero = [&](const std::vector<float>& level) {
    std::vector<float> distances = signed_distance(lattice_, level);
    for (float& distance : distances) {
      distance = std::clamp(static_cast<float>(distance / tick_), -kMostTicks, kMostTicks);
    }
    return distances;
  };

  const std::vector<float> level = shortfall(lattice_, density, points, settings.log_threshold);
  if (!has_inside(level)) {
    throw InputError(
        "density.threshold: no state reaches a density of {:.3g}. Lower it, or leave it and "
        "density.bandwidth out.",
        std::exp(settings.log_threshold));
  }
  const std::vector<float> edge = ticks_to_zero(level);
  margin_ = settings.margin ? *settings.margin
                            : choose_margin(lattice_, edge, points, tick_ / bandwidth_);
  if (margin_ > 0) {
    core_ = edge;
    for (float& distance : core_) distance += static_cast<float>(margin_ * bandwidth_ / tick_);
    if (!has_inside(core_)) {
      throw InputError("density.margin: {} bandwidths leave nothing of the region. Lower it.",
                       margin_);
    }
    core_ = ticks_to_zero(core_);
  } else {
    core_.assign(edge.size(), -kMostTicks);
  }
  // The core lies within the edge as it is stored, and is the same where there is no margin.
  edge_.resize(edge.size());
  for (std::size_t node = 0; node < edge.size(); ++node) {
    const float ticks = std::max(1.0F, std::round(std::abs(edge[node])));
    const float rounded = level[node] > 0 ? ticks : -ticks;
    edge_[node] = static_cast<std::uint8_t>(std::clamp(kEdgeByte + rounded, 0.0F, 255.0F));
    core_[node] = std::max(core_[node], rounded);
  }
}

Standing CoverMap::locate(std::span<const double> point) const {
  const Cell cell(lattice_, point);
  const double ticks = cell.read(core_);
  if (ticks <= 0) return {0, false};
  return {static_cast<float>((ticks * tick_ + cell.beyond()) / bandwidth_),
          cell.read(edge_, kEdgeByte) > 0};
}

Archive CoverMap::weights() const {
  std::vector<double> low;
  std::vector<double> step;
  std::vector<double> cells;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;
  for (const Lattice::Axis& axis : lattice_.axes) {
    low.push_back(axis.low);
    step.push_back(axis.step);
    cells.push_back(static_cast<double>(cells_along(axis)));
    sizes.push_back(axis.size);
    strides.push_back(axis.stride);
  }
  const int dimensions = lattice_.dimensions();
  std::vector<std::int64_t> corners;
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    for (int axis = 0; axis < dimensions; ++axis) corners.push_back((corner >> axis) & 1);
  }
  return {{{"region_low", Tensor::of(low)},
           {"region_step", Tensor::of(step)},
           {"region_cells", Tensor::of(cells)},
           {"region_sizes", Tensor::of(sizes)},
           {"region_strides", Tensor::of(strides)},
           {"region_corners", Tensor::of(corners, {1 << dimensions, dimensions})},
           {"region_edge", Tensor::of(edge_)}}};
}

// Rows are the corners of the cell, and columns the axes.
graph::Value CoverMap::describe(graph::Value point) {
  using graph::Value;
  graph::Graph& graph = point.graph();
  const Value cells = graph.weight("region_cells");
  const Value corners = graph.weight("region_corners");
  const Value from_low = point - graph.weight("region_low");
  const Value place = clamp(from_low / graph.weight("region_step"), 0.0, cells);
  const Value cell = min(floor(place), cells - 1.0);
  const Value share = place - cell;
  const Value shares = where(corners, share, 1.0 - share);
  Value weights = shares.col(0);
  for (int axis = 1; axis < point.cols(); ++axis) weights = weights * shares.col(axis);
  const Value steps = cell + corners;
  const Value nodes = where(steps < graph.weight("region_sizes"), steps, 0.0);
  const Value places = row_sum(nodes * graph.weight("region_strides"));
  if (!graph.weights().tensors.contains("region_band"))
    graph.add_weights({{{"region_band", Tensor::of(narrow_band(graph))}}});
  return sum((lookup(graph.weight("region_band"), places) - kEdgeByte) * weights) <= 0.0;
}

void CoverMap::checkpoint(Checkpoint& keep) {
  keep("lattice", lattice_);
  keep("bandwidth", bandwidth_);
  keep("margin", margin_);
  keep("tick", tick_);
  keep("edge", edge_);
  keep("core", core_);
}

}  // namespace inlier
