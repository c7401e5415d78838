#pragma once

#include <vector>

#include "cover_map.hpp"
#include "inlier/core/dataset.hpp"
#include "whitening.hpp"

namespace inlier {

/// The logged range of each column. Among many columns, a shift in one hardly lowers the density.
/// Until it is fitted it holds every state.
class Box {
 public:
  /// To the rows of `part` that `whitening` takes for no far outliers.
  void fit(const Dataset& data, const Part& part, const Whitening& whitening);
  [[nodiscard]] bool is_fitted() const { return !low_.empty(); }

  /// `standing`, made deeper by as much as `state` lies beyond the box.
  [[nodiscard]] Standing joined_to(Standing standing, std::span<const float> state) const;

  /// `region_low` and `region_high`, once it is fitted.
  [[nodiscard]] Archive weights() const;
  /// `inside`, and within the box if the graph holds its weights.
  static graph::Value describe(graph::Value inside, graph::Value state);

  void checkpoint(Checkpoint& keep);

 private:
  std::vector<float> low_;  // For each state column.
  std::vector<float> high_;
  std::vector<float> bandwidth_;
};

}  // namespace inlier
