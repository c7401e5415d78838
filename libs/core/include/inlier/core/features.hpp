#pragma once

#include <span>
#include <string>
#include <vector>

#include "inlier/core/dataset.hpp"
#include "inlier/core/encoder.hpp"
#include "inlier/core/history.hpp"

namespace inlier {

/// What a policy sees of a window: the newest state; then, over blocks of 1, 1, 2, 4, 8... older
/// rows, the mean state less the newest, and the mean action; then each target's error, at a
/// coarse and a fine scale; then each forecast's means over blocks that lengthen with the distance.
/// Older set-points and forecasts do not count.
class Features {
 public:
  Features(const Spec& spec, int window);
  /// Also scales the blocks by their spread in `part` of `data`, which has the same columns.
  Features(const Spec& spec, const Dataset& data, const Part& part, int window);

  [[nodiscard]] int window() const { return window_; }
  [[nodiscard]] int size() const { return static_cast<int>(scale_.size()); }

  /// rows: a whole window, oldest first.
  void encode(std::span<const float> rows, std::span<float> out);
  /// out: [lanes, size()], from what each lane knows.
  void encode(const History& history, Rows out);
  /// Adds to `d_rows` what a derivative by the features implies, where no block is clipped.
  void pull_back(std::span<const float> rows, std::span<const float> d_features, float* d_rows);

  /// Their names start with `features_`.
  [[nodiscard]] Archive weights() const;
  /// encode(), from a window to [1, size()], in a graph that holds those weights.
  static graph::Value describe(graph::Value rows, int state_size);

 private:
  /// `gain` times the distance from a target.
  struct TrackingError {
    Target target;
    float gain;
    [[nodiscard]] float in(std::span<const float> row) const;
  };

  /// The mean of `count` forecasts from the column `first` on, standardised.
  struct ForecastBlock {
    int first;
    int count;
    float centre;
    float scale;
  };

  void unscaled(std::span<const float> rows, std::span<float> out);

  Encoder encoder_;
  int width_;
  int window_;
  std::vector<TrackingError> errors_;
  std::vector<ForecastBlock> forecasts_;
  std::vector<int> block_edges_;  // In rows back from the newest.
  std::vector<float> scale_;
  std::vector<float> recalled_;
  std::vector<float> encoded_;
  std::vector<float> origin_;  // What blocks are measured from: the newest state, and no action.
};

/// Maps actions between their bounds and [-1, 1].
struct ActionScale {
  explicit ActionScale(const Spec& spec);

  [[nodiscard]] float to_plant(int action, float unit) const {
    return std::clamp(centre[action] + reach[action] * unit, low[action], high[action]);
  }
  [[nodiscard]] float to_unit(int action, float value) const {
    return reach[action] > 0 ? (value - centre[action]) / reach[action] : 0;
  }

  std::vector<float> low;
  std::vector<float> high;
  std::vector<float> centre;
  std::vector<float> reach;
  /// Just under `max_change`, so that a move stays within it after rounding; huge for none.
  std::vector<float> most_change;
};

}  // namespace inlier
