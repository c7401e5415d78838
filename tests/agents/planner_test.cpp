#include "inlier/agents/planner.hpp"

#include <gtest/gtest.h>

namespace inlier {
namespace {

constexpr int kHorizon = 15;

// x' = 0.9 x + 0.2 u from x = 1, at a cost of x'^2 + 0.5 u^2 a step.
float regulator_return(std::span<const float> plan) {
  float x = 1;
  float cost = 0;
  for (const float u : plan) {
    x = 0.9F * x + 0.2F * u;
    cost += x * x + 0.5F * u * u;
  }
  return -cost;
}

Planner::Simulate each(const std::function<float(std::span<const float>)>& value) {
  return [value](ConstRows plans, std::span<float> returns) {
    for (int i = 0; i < plans.rows(); ++i) returns[i] = value(row_span(plans, i));
  };
}

TEST(Planner, ComesWithinAPercentOfTheRiccatiOptimumAndNeverGetsWorse) {
  double optimum = 0;
  for (int step = 0; step < kHorizon; ++step) {
    const double next = 1 + optimum;
    optimum = 0.81 * next - std::pow(0.18 * next, 2) / (0.5 + 0.04 * next);
  }
  for (int seed = 0; seed < 10; ++seed) {
    Rng rng(seed);
    Planner planner({.horizon = kHorizon}, 1);
    std::vector<float> plan(kHorizon);
    for (int pass = 0; pass < 10; ++pass) {
      const float before = regulator_return(plan);
      planner.improve(plan, 2, each(regulator_return), rng);
      EXPECT_GE(regulator_return(plan), before);
    }
    EXPECT_NEAR(-regulator_return(plan), optimum, 0.01 * optimum);
  }
}

TEST(Planner, KeepsWithinItsReachAndAwayFromReturnsThatAreNotNumbers) {
  Rng rng(1);
  std::vector<float> plan(2);
  Planner({.horizon = 1, .rounds = 50}, 2)
      .improve(plan, 0.5F, each([](std::span<const float> actions) {
                 return actions[1] > 0.25F ? NAN : actions[0] + actions[1];
               }),
               rng);
  EXPECT_EQ(plan[0], 0.5F);
  EXPECT_LE(plan[1], 0.25F);
  EXPECT_GT(plan[1], 0.24F);
}

}  // namespace
}  // namespace inlier
