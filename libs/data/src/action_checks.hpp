#pragma once

#include "excitation.hpp"
#include "inlier/core/verdict.hpp"
#include "inlier/loops/identify.hpp"

namespace inlier::data {

using Profiles = std::vector<Profile>;
inline constexpr std::int64_t kFewMoves = 10;

/// Says of each action whether the logs show what it does. `copied`: many rows repeat others.
void check_actions(const Dataset& data, const Profiles& profiles,
                   std::span<const Variable> actuators, std::span<const LoggedLoop> loops,
                   bool copied, Verdict& verdict);

}  // namespace inlier::data
