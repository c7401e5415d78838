#pragma once

#include <span>

#include "inlier/core/checkpoint.hpp"
#include "inlier/core/graph.hpp"
#include "inlier/core/json.hpp"
#include "inlier/core/matrix.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {

/// A model of where points lie. Its checkpoint holds the fit.
class Density : public Stateful {
 public:
  /// points: [N, d]. periods: [d], the length of each axis that wraps, and 0 for the others.
  virtual void fit(ConstRows points, std::span<const double> periods, Rng& rng) = 0;

  /// points: [B, d]. out: [B], in nats; finite however far a finite point lies from the data.
  virtual void log_density(ConstRows points, std::span<float> out) const = 0;

  /// The same, but it may answer `enough` wherever the truth is higher.
  virtual void log_density_up_to(ConstRows points, float /*enough*/, std::span<float> out) const {
    log_density(points, out);
  }

  /// The same as log_density(), for every export: from one point, [1, d], to [1, 1].
  [[nodiscard]] virtual graph::Value describe(graph::Value point) const = 0;

  /// The values that fit() chose for keys that were left open, as an object.
  [[nodiscard]] virtual Json choices() const = 0;
};

}  // namespace inlier
