#include "box.hpp"

#include <limits>

#include "inlier/core/statistics.hpp"

namespace inlier {

void Box::fit(const Dataset& data, const Part& part, const Whitening& whitening) {
  constexpr double kSlack = 0.25;     // Deviations beyond the logs that are still inside.
  constexpr double kBandwidth = 0.1;  // Deviations for a unit of depth.
  low_.assign(data.spec.state_size(), std::numeric_limits<float>::lowest());
  high_.assign(low_.size(), std::numeric_limits<float>::max());
  bandwidth_.assign(low_.size(), 1);
  std::vector<std::int64_t> rows = anchors(part, 1, 0);
  std::erase_if(rows, [&](std::int64_t row) { return !whitening.is_typical(data.window(row, 1)); });
  std::vector<double> values(rows.size());
  for (const int j : whitening.columns()) {
    std::ranges::transform(rows, values.begin(),
                           [&](std::int64_t row) { return data.rows(row, j); });
    const double spread = deviation(values);
    if (data.spec.column(j).angle || !(spread > 0)) continue;
    const auto [low, high] = std::ranges::minmax(values);
    low_[j] = static_cast<float>(low - kSlack * spread);
    high_[j] = static_cast<float>(high + kSlack * spread);
    bandwidth_[j] = static_cast<float>(kBandwidth * spread);
  }
}

Standing Box::joined_to(Standing standing, std::span<const float> state) const {
  constexpr double kDeepest = 1e15;
  const auto mapped = [&](const float* values) {
    return Eigen::ArrayXf::Map(values, std::ssize(low_));
  };
  const auto values = mapped(state.data());
  if (!is_fitted() ||
      (values - mapped(high_.data())).max(mapped(low_.data()) - values).maxCoeff() <= 0)
    return standing;
  double squares = 0;
  for (std::size_t j = 0; j < low_.size(); ++j) {
    const double value = state[j];
    const double excess = std::max(value - high_[j], low_[j] - value) / bandwidth_[j];
    if (excess > 0) squares += excess * excess;
  }
  if (squares == 0) return standing;
  return {std::hypot(standing.depth, static_cast<float>(std::min(std::sqrt(squares), kDeepest))),
          true};
}

Archive Box::weights() const {
  if (!is_fitted()) return {};
  return {{{"region_low", Tensor::of(low_)}, {"region_high", Tensor::of(high_)}}};
}

graph::Value Box::describe(graph::Value inside, graph::Value state) {
  graph::Graph& graph = state.graph();
  if (!graph.weights().tensors.contains("region_low")) return inside;
  // One statement each, since the order of a graph's operations is in its fingerprint.
  inside = inside && all(state >= graph.weight("region_low"));
  return inside && all(state <= graph.weight("region_high"));
}

void Box::checkpoint(Checkpoint& keep) {
  keep("low", low_);
  keep("high", high_);
  keep("bandwidth", bandwidth_);
}

}  // namespace inlier
