#include "inlier/loops/pid.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "inlier/controller/running_controller.hpp"
#include "inlier/loops/linear_plant.hpp"

namespace inlier {
namespace {

Spec heater(double reach) {
  return {.observations = {Variable::between("T", 60, 80)},
          .disturbances = {Variable::between("F", 8, 12)},
          .actions = {Variable::between("u", 50 - reach, 50 + reach)},
          .setpoints = {Variable::between("goal", 65, 75)}};
}

PidLoop drawn_loop(Rng& rng) {
  return {.target = {.source = 2, .slope = 1},
          .bias = 50,
          .gain = rng.uniform(0.5, 2),
          .integral = rng.uniform(0.02, 0.1),
          .derivative = rng.uniform(0, 3),
          .filter = rng.uniform(0, 2),
          .setpoint_weight = rng.uniform(),
          .feed_forward = {{1, rng.uniform(0, 5), rng.uniform(0, 3), rng.uniform(0, 2)}}};
}

// The position form as a PLC has it, with its integral and its filters as state.
class TextbookPid {
 public:
  TextbookPid(PidLoop loop, double reach, double y, double feed)
      : loop_(std::move(loop)), reach_(reach), filtered_(y), lagged_(feed) {}

  double act(double y, double feed, double goal) {
    const FeedForward& path = loop_.feed_forward[0];
    const double slope = (y - filtered_) / (1 + loop_.filter);
    const double rate = (feed - lagged_) / (1 + path.lag);
    filtered_ += slope;
    lagged_ += rate;
    const double added = loop_.integral * (goal - y);
    const double wanted = loop_.gain * (loop_.setpoint_weight * (goal - 70) + 70 - y) + integral_ +
                          added / 2 - loop_.derivative * slope +
                          path.gain * (lagged_ + path.lead * rate - 10);
    if (std::abs(wanted) < 0.999 * reach_ || added * wanted < 0) integral_ += added;
    return 50 + std::clamp(wanted, -reach_, reach_);
  }

 private:
  PidLoop loop_;
  double reach_;
  double filtered_;
  double lagged_;
  double integral_ = 0;
};

TEST(PidPolicy, ActsAsThePositionFormDoesThroughSaturationAndSoDoesItsExport) {
  constexpr double kReach = 9;
  const Spec spec = heater(kReach);
  int saturated = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Rng rng(seed);
    const PidLoop loop = drawn_loop(rng);
    PidPolicy policy(spec, {loop});
    DeployedPolicy exported(
        std::make_shared<const Controller>(Controller::around(graph_of(policy, spec), spec)));
    Matrix state{{69, 10.5, 70}};
    TextbookPid textbook(loop, kReach, state(0), state(1));
    History history(spec, 1, policy.window());
    history.start(0, row_span(state, 0));
    exported.begin(history, 0);
    Matrix own(1, 1);
    Matrix theirs(1, 1);
    for (int step = 0; step < 300; ++step) {
      policy.act(history, own);
      exported.act(history, theirs);
      // Each step continues from a float32 action, so rounding adds up.
      ASSERT_NEAR(own(0), textbook.act(state(0), state(1), state(2)), 2e-3) << seed << ' ' << step;
      ASSERT_NEAR(own(0), theirs(0), 2e-3) << seed << ' ' << step;
      saturated += std::abs(own(0) - 50) == kReach ? 1 : 0;
      history.choose(own);
      state(0) +=
          static_cast<float>((own(0) - 5 * state(1) + 70 - state(0)) / 12 + 0.1 * rng.normal());
      if (step % 20 == 5) state(1) = static_cast<float>(rng.uniform(8.5, 11.5));
      if (step % 50 == 30) state(2) = static_cast<float>(rng.uniform(66, 74));
      history.push(state);
    }
  }
  EXPECT_GT(saturated, 50);
}

TEST(PidPolicy, TakesOverFromAnyActionWithoutABump) {
  const Spec spec = heater(50);
  Rng rng(1);
  PidPolicy policy(spec, {drawn_loop(rng)});
  History history(spec, 1, policy.window());
  history.start(0, Matrix{{72, 11.5, 72, 31}}, policy.window());
  Matrix action(1, 1);
  policy.act(history, action);
  EXPECT_FLOAT_EQ(action(0), 31);
}

// y' = y + u, d steps late, under u = -k y: the loop crosses -180° at pi / (2 d + 1).
TEST(Margins, MatchTheClosedFormOfADelayedIntegrator) {
  using std::numbers::pi;
  constexpr int kDelay = 4;
  constexpr double kGain = 0.1;
  LinearPlant plant(1, 2, kDelay + 1);
  plant.slopes[0](0, 0) = 1;
  plant.slopes[kDelay](0, 1) = 1;
  const std::vector<PidLoop> loops = {{.gain = kGain}};
  const Margins margins = FrequencyResponses(std::span(&plant, 1), 1).margins(loops)[0];
  const double crossover = 2 * std::asin(kGain / 2);
  const double phase = pi / 2 - (kDelay + 0.5) * crossover;
  // The grid's frequencies are 7% apart, and crossings between them are interpolated.
  EXPECT_NEAR(margins.gain, 2 * std::sin(pi / (4 * kDelay + 2)) / kGain, 0.02);
  EXPECT_NEAR(margins.phase, phase * 180 / pi, 0.2);
  EXPECT_NEAR(margins.delay * crossover, phase, 0.08 * phase);
  EXPECT_GT(margins.peak_sensitivity, margins.gain / (margins.gain - 1));
}

TEST(LinearPlant, IntegralActionCancelsAnOffsetWithAnErrorOfAreaOneOverItsGain) {
  LinearPlant plant(1, 2, 3);
  plant.slopes[0](0, 0) = 0.9;
  plant.slopes[2](0, 1) = 0.3;
  const std::vector<PidLoop> loops = {
      {.gain = 0.5, .integral = 0.04, .derivative = 0.2, .filter = 1}};
  const Eigen::MatrixXd path = plant.step_response(loops, 1, 0, LinearPlant::Input::offset, 1000);
  EXPECT_NEAR(path.col(0).sum(), 1 / 0.04, 1e-6);
  EXPECT_NEAR(path(999, 1), 0, 1e-9);
}

}  // namespace
}  // namespace inlier
