#include "inlier/core/features.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "inlier/core/short_rows.hpp"

namespace inlier {
namespace {

constexpr float kMostFeature = 10;
// A network resolves an error of a hundredth of a deviation only if that is an input of its own.
constexpr std::array kErrorGains = {3.0, 20.0};
constexpr float kMostError = 3;
// A block of forecasts is as long as its distance over this, so 96 steps make 16 blocks.
constexpr int kForecastBlocksToDistance = 3;

// The nearest float32 on the side of `inwards`, so that a bound survives the cast.
float bound_as_float(double bound, double inwards) {
  const auto rounded = static_cast<float>(bound);
  const bool beyond = (rounded - bound) * (inwards - bound) < 0;
  return beyond ? std::nextafter(rounded, static_cast<float>(inwards)) : rounded;
}

}  // namespace

Features::Features(const Spec& spec, int window)
    : encoder_(spec),
      width_(spec.width()),
      window_(window),
      block_edges_{1},
      recalled_(window * spec.width()),
      encoded_(window * encoder_.size()),
      origin_(encoder_.size()) {
  while (block_edges_.back() < window) {
    const int edge = block_edges_.back();
    block_edges_.push_back(std::min(window, edge + std::max(1, edge - 1)));
  }
  scale_.assign(encoder_.state_size() + (block_edges_.size() - 1) * encoder_.size(), 1);
  const int setpoints = static_cast<int>(spec.setpoints.size());
  for (int end = 2 * encoder_.state_size(); end < size(); end += encoder_.size())
    std::fill_n(&scale_[end - setpoints], setpoints, 0);
  for (const Target& target : spec.targets) {
    for (const double gain : kErrorGains) {
      errors_.push_back(
          {target, static_cast<float>(gain / spec.observations[target.observation].deviation)});
      scale_.push_back(1);
    }
  }
  int first = spec.first_forecast();
  for (const Variable& source : spec.disturbances) {
    for (int done = 0; done < source.ahead; done += forecasts_.back().count) {
      const int count = std::clamp((done + 2) / kForecastBlocksToDistance, 1, source.ahead - done);
      forecasts_.push_back({first + done, count, static_cast<float>(source.mean),
                            static_cast<float>(1 / source.deviation)});
      scale_.push_back(1);
    }
    first += source.ahead;
  }
}

float Features::TrackingError::in(std::span<const float> row) const {
  const auto error = static_cast<float>(row[target.observation] - target.in(row));
  return std::clamp(gain * error, -kMostError, kMostError);
}

Features::Features(const Spec& spec, const Dataset& data, const Part& part, int window)
    : Features(spec, window) {
  const std::vector<std::int64_t> rows = thinned(Anchors(part, window, 0), 4096);
  std::vector<double> squares(size());
  std::vector<float> values(size());
  for (const std::int64_t row : rows) {
    unscaled(data.window(row, window), values);
    for (int i = 0; i < size(); ++i) squares[i] += values[i] * values[i];
  }
  const auto blocks_end = size() - std::ssize(errors_) - std::ssize(forecasts_);
  for (int i = encoder_.state_size(); i < blocks_end; ++i) {
    if (squares[i] > 0) scale_[i] *= static_cast<float>(std::sqrt(std::ssize(rows) / squares[i]));
  }
}

void Features::unscaled(std::span<const float> rows, std::span<float> out) {
  encoder_.encode(rows, encoded_.data());
  const int width = encoder_.size();
  const float* newest = encoded_.data() + (window_ - 1) * width;
  float* at = std::copy_n(newest, encoder_.state_size(), out.data());
  std::copy_n(newest, encoder_.state_size(), origin_.data());
  for (std::size_t block = 1; block < block_edges_.size(); ++block) {
    const int first = block_edges_[block - 1];
    const int last = block_edges_[block];
    in_pieces(width, [&](auto piece) {
      auto sum = (piece(newest - first * width) - piece(origin_.data())).eval();
      for (int back = first + 1; back < last; ++back)
        sum += piece(newest - back * width) - piece(origin_.data());
      piece(at) = sum / static_cast<float>(last - first);
    });
    at += width;
  }
  for (const TrackingError& error : errors_) *at++ = error.in(rows.last(width_));
  for (const auto& [first, count, centre, scale] : forecasts_) {
    const auto values = rows.last(width_).subspan(first, count);
    *at++ =
        (std::reduce(values.begin(), values.end()) / static_cast<float>(count) - centre) * scale;
  }
}

void Features::encode(std::span<const float> rows, std::span<float> out) {
  unscaled(rows, out);
  auto values = Eigen::ArrayXf::Map(out.data(), size());
  values =
      (values * Eigen::ArrayXf::Map(scale_.data(), size())).max(-kMostFeature).min(kMostFeature);
}

void Features::encode(const History& history, Rows out) {
  for (int lane = 0; lane < history.lanes(); ++lane) {
    const bool knows_all = history.known(lane) >= window_;
    if (!knows_all) history.recall(lane, recalled_);
    encode(knows_all ? history.last(lane, window_) : recalled_, row_span(out, lane));
  }
}

void Features::pull_back(std::span<const float> rows, std::span<const float> d_features,
                         float* d_rows) {
  const int width = encoder_.size();
  float* newest = encoded_.data() + (window_ - 1) * width;
  std::fill_n(newest, width, 0.0F);
  int at = 0;
  for (; at < encoder_.state_size(); ++at) newest[at] = d_features[at] * scale_[at];
  for (std::size_t block = 1; block < block_edges_.size(); ++block) {
    const int first = block_edges_[block - 1];
    const int last = block_edges_[block];
    const float* nearest = newest - first * width;
    const auto count = static_cast<float>(last - first);
    in_pieces(width, [&](auto piece) {
      const auto share = (piece(&d_features[at]) * piece(&scale_[at]) / count).eval();
      for (int back = first; back < last; ++back) piece(newest - back * width) = share;
    });
#pragma omp simd
    for (int i = 0; i < encoder_.state_size(); ++i) newest[i] -= count * nearest[i];
    at += width;
  }
  encoder_.pull_back(rows, encoded_.data(), d_rows);
  for (const TrackingError& error : errors_) {
    const float slope = d_features[at++] * error.gain;
    if (std::abs(error.in(rows.last(width_))) < kMostError)
      d_rows[rows.size() - width_ + error.target.observation] += slope;
  }
}

Archive Features::weights() const {
  Matrix blocks = Matrix::Zero(std::ssize(block_edges_) - 1, window_);
  for (int block = 0; block < blocks.rows(); ++block) {
    const int count = block_edges_[block + 1] - block_edges_[block];
    blocks.row(block).segment(window_ - block_edges_[block + 1], count).setConstant(1.0F / count);
  }
  std::vector<std::int64_t> tracked;
  std::vector<std::int64_t> sources;
  std::vector<float> slopes;
  std::vector<float> offsets;
  std::vector<float> gains;
  for (const auto& [target, gain] : errors_) {
    tracked.push_back(target.observation);
    sources.push_back(target.source);
    slopes.push_back(static_cast<float>(target.slope));
    offsets.push_back(static_cast<float>(target.offset));
    gains.push_back(gain);
  }
  Archive all = encoder_.weights("features");
  all.tensors.insert({{"features_blocks", Tensor::of(blocks)},
                      {"features_tracked", Tensor::of(tracked)},
                      {"features_sources", Tensor::of(sources)},
                      {"features_slopes", Tensor::of(slopes)},
                      {"features_offsets", Tensor::of(offsets)},
                      {"features_gains", Tensor::of(gains)},
                      {"features_spread", Tensor::of(scale_)}});
  if (forecasts_.empty()) return all;
  const int first_forecast = forecasts_.front().first;
  Matrix means = Matrix::Zero(forecasts_.back().first + forecasts_.back().count - first_forecast,
                              std::ssize(forecasts_));
  std::vector<float> centres;
  for (const auto& [first, count, centre, scale] : forecasts_) {
    means.col(std::ssize(centres))
        .segment(first - first_forecast, count)
        .setConstant(scale / static_cast<float>(count));
    centres.push_back(centre * scale);
  }
  all.tensors.insert(
      {{"features_ahead", Tensor::of(means)}, {"features_ahead_centres", Tensor::of(centres)}});
  return all;
}

graph::Value Features::describe(graph::Value rows, int state_size) {
  graph::Graph& graph = rows.graph();
  const int actions = rows.cols() - state_size;
  const graph::Value encoded = Encoder::describe(rows, "features");
  const graph::Value newest = encoded.block(rows.rows() - 1, 0, 1, encoded.cols() - actions);
  std::vector parts = {newest};
  if (rows.rows() > 1) {
    const graph::Value older = encoded - graph::beside({newest, graph.filled(0, 1, actions)});
    parts.push_back(matmul(graph.weight("features_blocks"), older).flat());
  }
  if (const std::vector<int> tracked = graph.indices("features_tracked"); !tracked.empty()) {
    const graph::Value row = rows.row(rows.rows() - 1);
    const graph::Value targets =
        row.columns(graph.indices("features_sources")) * graph.weight("features_slopes") +
        graph.weight("features_offsets");
    parts.push_back(clamp((row.columns(tracked) - targets) * graph.weight("features_gains"),
                          -kMostError, kMostError));
  }
  if (graph.weights().tensors.contains("features_ahead")) {
    const graph::Value means = graph.weight("features_ahead");
    const graph::Value coming =
        rows.block(rows.rows() - 1, state_size - means.rows(), 1, means.rows());
    parts.push_back(matmul(coming, means) - graph.weight("features_ahead_centres"));
  }
  return clamp(beside(parts) * graph.weight("features_spread"), -kMostFeature, kMostFeature);
}

ActionScale::ActionScale(const Spec& spec) {
  for (const Variable& action : spec.actions) {
    low.push_back(bound_as_float(action.low, action.high));
    high.push_back(std::max(low.back(), bound_as_float(action.high, action.low)));
    centre.push_back(static_cast<float>((action.low + action.high) / 2));
    reach.push_back(static_cast<float>((action.high - action.low) / 2));
    const double largest = std::max(std::abs(action.low), std::abs(action.high));
    const double rounding = std::numeric_limits<float>::epsilon() * (largest + action.max_change);
    most_change.push_back(action.max_change > 0
                              ? static_cast<float>(std::max(action.max_change - 2 * rounding, 0.0))
                              : std::numeric_limits<float>::max());
  }
}

}  // namespace inlier
