#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inlier/core/checkpoint.hpp"

namespace inlier {

/// One metric over training.
struct Curve {
  std::string tag;
  std::vector<std::int64_t> steps;
  std::vector<double> values;

  void checkpoint(Checkpoint& keep);
};

/// Training curves. Each point is the mean of what was added since the point before.
class Metrics {
 public:
  /// Tags follow Stable-Baselines3 where it has one, such as "train/critic_loss".
  void add(std::string_view tag, double value);
  /// Ends a point of every curve that has new values.
  void flush(std::int64_t step);
  /// Adds the finished points of curves with other tags.
  void include(const Metrics& other);

  [[nodiscard]] const std::vector<Curve>& curves() const { return curves_; }
  /// Null where nothing has that tag.
  [[nodiscard]] const Curve* find(std::string_view tag) const;

  void checkpoint(Checkpoint& keep);

 private:
  struct Pending {
    double sum = 0;
    std::int64_t count = 0;
  };
  std::vector<Curve> curves_;
  std::vector<Pending> pending_;
};

}  // namespace inlier
