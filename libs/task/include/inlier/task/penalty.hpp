#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inlier/core/agent.hpp"
#include "inlier/core/keys.hpp"
#include "inlier/density/region.hpp"
#include "inlier/task/limit.hpp"

namespace inlier {

/// Where the logged rewards lie. Penalties are sized by it, so they need no tuning to its units.
struct RewardRange {
  double mean = 0;
  double span = 1;  ///< The 99% quantile less the 1% quantile; positive.
  double worst = 0;

  /// `rewards` are finite, and not empty.
  static RewardRange of(std::vector<double> rewards);
};

/// The config's `penalty` object.
struct PenaltyOptions {
  std::string kind = "graded";
  std::optional<double> size;
  std::string schedule = "ramp";
  std::optional<double> move_cost;
  void keys(Keys& key);

  [[nodiscard]] PenaltySchedule parsed_schedule() const;
  /// `size`, or else the one that suits this kind, these rewards and a region that is or is not
  /// Region::is_mapped().
  [[nodiscard]] double size_for(const RewardRange& rewards, double discount,
                                bool mapped = true) const;
};

/// What it costs to come near the data's edge, or near a limit.
class Penalty {
 public:
  Penalty(std::shared_ptr<const Region> region, const PenaltyOptions& options,
          const RewardRange& rewards, double discount, std::vector<Limit> limits = {});

  /// states: [B, n + d]. `depth` and `outside` are the region's.
  void measure(ConstRows states, std::span<float> penalty, std::span<float> depth,
               std::span<std::uint8_t> outside) const;
  /// The penalty alone.
  [[nodiscard]] Vector operator()(ConstRows states) const;

  /// Adds Outcome::penalty and Outcome::outside for each next state. A reward that is not finite
  /// becomes the worst logged one.
  [[nodiscard]] std::unique_ptr<Environment> around(std::unique_ptr<Environment> inner,
                                                    int lanes) const;

 private:
  class Penalised;
  [[nodiscard]] float share_at(float depth) const;

  std::shared_ptr<const Region> region_;
  std::vector<Limit> limits_;
  bool graded_;
  bool terminates_;
  float size_;
  double limit_size_;
  float worst_;
  float typical_future_;
};

}  // namespace inlier
