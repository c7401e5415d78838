#include "inlier/core/encoder.hpp"

#include <algorithm>

namespace inlier {
namespace {

constexpr int kLeastRun = 256;  // Values in a stretch of plain rows that are encoded as one.

}  // namespace

Encoder::Encoder(const Spec& spec) : width_(spec.width()) {
  const auto add = [&](int source, double centre, double deviation) {
    source_.push_back(source);
    centre_.push_back(static_cast<float>(centre));
    scale_.push_back(static_cast<float>(1 / deviation));
  };
  for (int column = 0; column < width_; ++column) {
    if (column >= spec.first_forecast() && column < spec.state_size()) continue;
    const Variable& variable = spec.column(column);
    if (!variable.angle || column >= spec.state_size()) {
      add(column, variable.mean, variable.deviation);
    } else if (variable.deviation < 1) {
      add(width_ + column, std::cos(variable.mean), variable.deviation);
      add(2 * width_ + column, std::sin(variable.mean), variable.deviation);
    } else {
      add(width_ + column, 0, 1);
      add(2 * width_ + column, 0, 1);
    }
    if (column < spec.state_size()) state_size_ = size();
  }
  if (size() != width_ || width_ == 0 || !spec.forecasts.empty()) return;
  const int rows = 1 + kLeastRun / width_;
  run_centre_ = Eigen::ArrayXf::Map(centre_.data(), width_).replicate(rows, 1);
  run_scale_ = Eigen::ArrayXf::Map(scale_.data(), width_).replicate(rows, 1);
}

void Encoder::encode(std::span<const float> rows, float* out) const {
  if (const Eigen::Index run = run_scale_.size(); run > 0) {
    for (Eigen::Index at = 0; at < std::ssize(rows); at += run) {
      const Eigen::Index count = std::min(run, std::ssize(rows) - at);
      const auto values = Eigen::ArrayXf::Map(&rows[at], count);
      Eigen::ArrayXf::Map(out + at, count) =
          ((values - run_centre_.head(count)) * run_scale_.head(count))
              .max(-kMostEncoded)
              .min(kMostEncoded);
    }
    return;
  }
  for (const float* row = rows.data(); row < rows.data() + rows.size(); row += width_) {
    for (int i = 0; i < size(); ++i) {
      const std::int64_t source = source_[i];
      const float value = source < width_       ? row[source]
                          : source < 2 * width_ ? std::cos(row[source - width_])
                                                : std::sin(row[source - 2 * width_]);
      *out++ = std::clamp((value - centre_[i]) * scale_[i], -kMostEncoded, kMostEncoded);
    }
  }
}

void Encoder::pull_back(std::span<const float> rows, const float* d_encoded, float* d_rows) const {
  if (const Eigen::Index run = run_scale_.size(); run > 0) {
    for (Eigen::Index at = 0; at < std::ssize(rows); at += run) {
      const Eigen::Index count = std::min(run, std::ssize(rows) - at);
      Eigen::ArrayXf::Map(d_rows + at, count) +=
          Eigen::ArrayXf::Map(d_encoded + at, count) * run_scale_.head(count);
    }
    return;
  }
  for (std::size_t row = 0; row < rows.size(); row += width_) {
    for (int i = 0; i < size(); ++i) {
      const std::int64_t kind = source_[i] < width_ ? 0 : source_[i] / width_;
      const std::size_t at = row + source_[i] - kind * width_;
      const float slope = kind == 0 ? 1 : kind == 1 ? -std::sin(rows[at]) : std::cos(rows[at]);
      d_rows[at] += *d_encoded++ * scale_[i] * slope;
    }
  }
}

Archive Encoder::weights(const std::string& prefix) const {
  return {{{prefix + "_source", Tensor::of(source_)},
           {prefix + "_centre", Tensor::of(centre_)},
           {prefix + "_scale", Tensor::of(scale_)}}};
}

graph::Value Encoder::describe(graph::Value rows, const std::string& prefix) {
  graph::Graph& graph = rows.graph();
  const int width = rows.cols();
  std::vector<int> sources = graph.indices(prefix + "_source");
  std::vector<int> angles;
  for (const int source : sources) {
    if (source / width == 1) angles.push_back(source - width);
  }
  if (!angles.empty()) {
    // Only the angles get a cosine and a sine.
    for (int& source : sources) {
      if (source < width) continue;
      const auto angle = std::ranges::find(angles, source % width) - angles.begin();
      source = width + static_cast<int>((source / width - 1) * std::ssize(angles) + angle);
    }
    const graph::Value radians = rows.columns(angles);
    rows = graph::beside({rows, cos(radians), sin(radians)});
  }
  const graph::Value values = rows.columns(sources);
  const graph::Value centred = values - graph.weight(prefix + "_centre");
  return clamp(centred * graph.weight(prefix + "_scale"), -kMostEncoded, kMostEncoded);
}

}  // namespace inlier
