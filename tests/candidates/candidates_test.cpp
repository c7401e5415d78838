#include "candidates.hpp"

#include <gtest/gtest.h>

namespace inlier {
namespace {

// Each pair is a gain and the doubt about it, from the clone up.
Candidates ladder_of(std::initializer_list<std::pair<double, double>> gains) {
  Candidates candidates;
  for (const auto& [mean, doubt] : gains) {
    candidates.all.push_back({.trust = 0.25 * static_cast<double>(candidates.all.size()),
                              .gain = {.mean = mean, .members = doubt}});
  }
  return candidates;
}

double trust_in(Candidates candidates) {
  candidates.choose(std::nullopt);
  return candidates.chosen().trust;
}

TEST(Candidates, AProvedGainBeatsALargerGamble) {
  EXPECT_EQ(trust_in(ladder_of({{0, 0}, {2, 1}, {3, 1}, {20, 21}})), 0.5);
}

TEST(Candidates, AmongGamblesTheLikeliestGainCounts) {
  EXPECT_EQ(trust_in(ladder_of({{0, 0}, {9, 10}, {60, 100}})), 0.25);
  EXPECT_EQ(trust_in(ladder_of({{0, 0}, {1, 10}, {6, 100}})), 0);
}

TEST(Candidates, AFixedControllersLogsAllowNoGambleOutsideThem) {
  Candidates candidates = ladder_of({{0, 0}, {9, 10}});
  candidates.all[1].gain.outside = 0.5;
  EXPECT_EQ(trust_in(candidates), 0.25);
  candidates.confounded = true;
  EXPECT_EQ(trust_in(candidates), 0);
}

TEST(Candidates, OnAFixedControllersLogsABolderRungIsInNoLessDoubt) {
  Candidates candidates = ladder_of({{0, 0}, {7, 0}, {8, 0}});
  candidates.all[1].gain.hostile = 10;
  candidates.all[2].gain.hostile = 7;
  candidates.all[1].gain.outside = candidates.all[2].gain.outside = 1;
  EXPECT_EQ(trust_in(candidates), 0.5);
  candidates.confounded = true;
  EXPECT_EQ(trust_in(candidates), 0);
}

TEST(Candidates, WarinessStepsDownPastRungsThatFailed) {
  Candidates candidates = ladder_of({{0, 0.2}, {0.2, 0.5}, {-1, 1}, {-1, 1}, {0.5, 0.6}});
  EXPECT_EQ(trust_in(candidates), 1);
  candidates.wary = true;
  EXPECT_EQ(trust_in(candidates), 0.25);
}

}  // namespace
}  // namespace inlier
