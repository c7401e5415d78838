#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace inlier {

/// The bits of a controller's alarms, in every export.
enum Alarm : std::uint8_t {
  kMissing = 1,       ///< A reading has failed. Alone, it is not finite.
  kOutside = 2,       ///< The logs do not cover the state.
  kOutOfRange = 4,    ///< A set-point lies beyond its range, and the nearest end is used.
  kFallback = 8,      ///< The fallback acts, in place of the policy.
  kImplausible = 16,  ///< With kMissing: the reading is not valid, or has jumped too far.
  kStuck = 32,        ///< With kMissing: the reading has stopped following the plant.
  kPolicyFault = 64,  ///< The policy's answer is not finite.
};

/// What generated code calls them.
inline constexpr auto kAlarmNames =
    std::to_array<std::pair<std::string_view, Alarm>>({{"MISSING", kMissing},
                                                       {"OUTSIDE", kOutside},
                                                       {"OUT_OF_RANGE", kOutOfRange},
                                                       {"FALLBACK", kFallback},
                                                       {"IMPLAUSIBLE", kImplausible},
                                                       {"STUCK", kStuck},
                                                       {"POLICY_FAULT", kPolicyFault}});

}  // namespace inlier
