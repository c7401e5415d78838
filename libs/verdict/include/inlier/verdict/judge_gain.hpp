#pragma once

#include "inlier/core/verdict.hpp"
#include "inlier/verdict/gain.hpp"

namespace inlier {

/// Adds what the gain over the logged controller means. Where even the worst plant that explains
/// the logs leaves a gain, that settles the verdict's provisional reasons.
void judge_gain(const Gain& gain, Verdict& verdict);

enum class Rival : std::uint8_t {
  named_incumbent,
  earlier_run,   ///< The one that this run replaces in its folder. It may never have been used.
  todays_loops,  ///< As found in the logs, without what was added to them by hand or in a test.
};

/// Adds what the gain over another controller means.
void judge_against(Rival rival, const Gain& gain, Verdict& verdict);

}  // namespace inlier
