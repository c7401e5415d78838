#pragma once

// When exact repeats of a reading count as evidence that it is stuck.
namespace inlier {

/// A healthy sensor gives this much about once in ten million tries.
inline constexpr double kEvidenceNats = 16;

/// Flicker is the share of steps whose change undoes the one before, as noise does. Below this, the
/// noise is too small to carry a coarse reading off its level, and only the excess is evidence.
inline constexpr double kQuietFlicker = 0.06;

}  // namespace inlier
