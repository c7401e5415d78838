#pragma once

#include "inlier/world_model/narx_model.hpp"
#include "inlier/world_model/trial.hpp"

namespace inlier {

/// Under this many rows, fits are cheap and held-out errors are noisy.
inline constexpr std::int64_t kShortLog = 2500;

/// What a NarxModel reads, and how large its network is.
struct NarxShape {
  /// The taps that the nonlinear part is given. The fewer, the better it extrapolates.
  enum class Sees : std::uint8_t {
    everything,
    observations,  ///< A stiffening spring, or an outflow. Inputs act linearly.
    motion,        ///< The observations' differences alone: friction, or drag.
    inputs,        ///< A valve's curve.
  };

  Memory linear;
  Memory network;
  int units = 0;
  int degree = 1;  ///< Of the polynomial in the network's taps, up to 3.
  Sees sees = Sees::everything;
  /// Whether the observations' levels are left out, as for a position or a tank without a drain.
  bool integrates = false;
};

/// A model of that shape, scaled on `part`, that predicts no change. `delays` are by column, or
/// empty. A network's model also keeps to any bound that an observation rests on in `part`.
NarxModel blank_narx(const Dataset& data, const Part& part, const NarxShape& shape,
                     std::span<const int> delays);

/// Fits `model` by Levenberg-Marquardt to its simulation error on `part`, less the trial's `fold`,
/// over ever longer runs. The result is the last of the iterates that do about best on that fold.
NarxModel fit_narx(NarxModel model, const Dataset& data, const Part& part, const Trial& trial,
                   int fold, Rng rng);

}  // namespace inlier
