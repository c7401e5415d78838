#include <gmock/gmock.h>

#include "inlier/agents/clone.hpp"
#include "inlier/agents/imitation.hpp"
#include "inlier/agents/unroll.hpp"
#include "inlier/task/expression.hpp"
#include "inlier/task/move_cost.hpp"
#include "inlier/task/terms.hpp"
#include "inlier/train/experience.hpp"
#include "inlier/train/train.hpp"
#include "inlier/verdict/judge_gain.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lstm_family.hpp"
#include "support/lagged_logs.hpp"

namespace inlier {
namespace {

using ::testing::ElementsAre;
using testing::lagged_logs;

TEST(Terms, ASumSplitsAtItsOwnSignsAlone) {
  EXPECT_THAT(terms_of("-abs(a - 1) - 1e-3*b + c*-2"),
              ElementsAre("-abs(a - 1)", "- 1e-3*b", "c*-2"));
  EXPECT_THAT(terms_of("-(3*f + c - e2)"), ElementsAre("-3*f", "-c", "e2"));
  EXPECT_THAT(terms_of("-(a + b)*(c - d)"), ElementsAre("-(a + b)*(c - d)"));
  EXPECT_THAT(terms_of("a > 1 ? b - 1 : c"), ElementsAre("a > 1 ? b - 1 : c"));
}

std::string random_formula(Rng& rng, int depth) {
  const auto any = [&](std::initializer_list<const char*> options) {
    return std::string(options.begin()[rng.index(std::ssize(options))]);
  };
  std::string text;
  for (auto left = 1 + rng.index(4); left > 0; --left) {
    text += any({"", "", "-", "\u2212"});
    text += depth > 0 && rng.uniform() < 0.4
                ? any({"(", "abs(", "(x > 0 ? 1 : "}) + random_formula(rng, depth - 1) + ")"
                : any({"x", "u", "next_x^2", "2e-1", "1.5"});
    if (left > 1) text += any({" + ", "-", "\n- ", "\u00a0+\t", " \u2212 ", "*", " \u00d7 "});
  }
  return text;
}

TEST(Terms, AddUpToTheWholeHoweverItIsTyped) {
  const Spec spec = lagged_logs(1, 20, 0, 0, Rng(1)).spec;
  History history(spec, 1, 2);
  history.start(0, Matrix{{0, 0}, {-0.7F, 0.3F}}, 2);
  const auto value_of = [&](const Reward& reward) {
    float value = 0;
    reward(history, Matrix{{1.3F}}, {&value, 1});
    return value;
  };
  for (int seed = 0; seed < 500; ++seed) {
    Rng rng(seed);
    const std::string text = (seed % 2 == 0 ? "-(" : "(") + random_formula(rng, 2) + ")";
    double sum = 0;
    for (const std::string& term : terms_of(text)) sum += value_of(reward_from_term(term, spec));
    EXPECT_NEAR(sum, value_of(reward_from(text, spec)), 1e-4) << text;
  }
}

TEST(JudgeGain, OnlyAnAimedIntervalAboveZeroSettlesAFixedController) {
  const auto status_for = [](Gain gain) {
    Verdict verdict;
    verdict.add_provisional(Status::do_not_deploy, "A fixed controller. Log again.");
    judge_gain(gain, verdict);
    return verdict.status();
  };
  EXPECT_EQ(status_for({.mean = 1, .hostile = 0.5, .aimed = true}), Status::ok);
  EXPECT_EQ(status_for({.mean = 1, .hostile = 0.5}), Status::do_not_deploy);
  EXPECT_EQ(status_for({.mean = 1, .hostile = 1.5, .aimed = true}), Status::do_not_deploy);
}

// x' = 0.8 x + 0.5 u + noise, under u = -0.6 x + dither.
std::shared_ptr<Dataset> loop_logs(double dither, Rng rng) {
  auto data = std::make_shared<Dataset>(lagged_logs(10, 200, 0, 0, rng));
  for (int row = 0; row < data->rows.rows(); ++row) {
    const double x =
        row % 200 == 0 ? 0 : 0.8 * data->rows(row - 1, 0) + 0.5 * data->rows(row - 1, 1);
    data->rows(row, 0) = static_cast<float>(x + 0.1 * rng.normal());
    data->rows(row, 1) = static_cast<float>(-0.6 * data->rows(row, 0) + dither * rng.normal());
  }
  data->spec = standardised_on(*data, whole(*data));
  return data;
}

// How far the worst plant moves the forecast at x = 0, u = 0.2.
double doubt_about_an_action(const std::shared_ptr<Dataset>& data) {
  const auto family =
      std::make_shared<LstmFamily>(LstmFamily::Options{.window = 1, .updates = 25}, ModelContext{});
  family->fit(*data, {.training = whole(*data)}, Rng(1), [](Learner& learner) { train(learner); });
  const FittedModels models({.reward = "x"}, data, family, nullptr);
  const ModelDoubt doubt(models, whole(*data), ModelDoubt::Actions::excited);
  History history(data->spec, 1, doubt.window());
  history.start(0, Matrix{{0, 0}, {0, 0.2F}}, 1);
  const Matrix features = doubt.features(history, 0, 1);
  return (features * doubt.most_harmful({features.transpose()}))(0, 0);
}

TEST(ModelDoubt, IsTheTextbookIntervalWhereTheLogsAreExcitedAndLargeWhereTheyAreNot) {
  const std::shared_ptr<Dataset> excited = loop_logs(0.2, Rng(5));
  Eigen::MatrixXd inputs(excited->rows.rows(), 3);
  inputs << excited->rows.cast<double>(), Eigen::VectorXd::Ones(inputs.rows());
  const Eigen::Vector3d at(0, 0.2, 1);
  const double textbook =
      1.96 * 0.1 * std::sqrt(at.dot((inputs.transpose() * inputs).llt().solve(at)));
  // It also allows for curvature, and for the members' scatter.
  EXPECT_GT(doubt_about_an_action(excited), textbook);
  EXPECT_LT(doubt_about_an_action(excited), 4 * textbook);
  // The true effect of that action is 0.1.
  EXPECT_GT(doubt_about_an_action(loop_logs(0, Rng(5))), 0.1);
}

TEST(ModelDoubt, MendsAModelThatMissesALag) {
  const auto data = std::make_shared<Dataset>(lagged_logs(10, 200, 3, 0.01, Rng(12)));
  const auto family =
      std::make_shared<LstmFamily>(LstmFamily::Options{.window = 1, .updates = 25}, ModelContext{});
  family->fit(*data, {.training = whole(*data)}, Rng(1), [](Learner& learner) { train(learner); });
  const FittedModels models({.reward = "x"}, data, family, nullptr);
  const ModelDoubt doubt(models, whole(*data), ModelDoubt::Actions::excited);
  const Dataset fresh = lagged_logs(1, 200, 3, 0.01, Rng(13));
  const std::vector<std::int64_t> rows = anchors(whole(fresh), doubt.window(), 1);
  const auto error_of = [&](const Dynamics& model) {
    return forecast_errors(model, fresh, rows, 1)(0, 0);
  };
  // A linear term leaves a fifth of the missed tanh.
  EXPECT_LT(error_of(*doubt.mended()), 0.25 * error_of(*models.members().back()));
}

TEST(ModelDoubt, LeavesAnExactModelAsItIs) {
  // The ridge on the actions' weights leaves an error that the features would explain.
  const auto data = std::make_shared<Dataset>(lagged_logs(10, 200, 0, 0, Rng(12)));
  for (int row = 1; row < data->rows.rows(); ++row)
    data->rows(row, 0) = -0.8F * data->rows(row - 1, 0) + 0.5F * data->rows(row - 1, 1);
  const auto family =
      std::make_shared<LstmFamily>(LstmFamily::Options{.window = 1, .updates = 25}, ModelContext{});
  data->spec = standardised_on(*data, whole(*data));
  family->fit(*data, {.training = whole(*data)}, Rng(1), [](Learner& learner) { train(learner); });
  const FittedModels models({.reward = "x"}, data, family, nullptr);
  const ModelDoubt doubt(models, whole(*data), ModelDoubt::Actions::excited);
  const std::vector<std::int64_t> rows = anchors(whole(*data), doubt.window(), 1);
  const Matrix misses = forecast_misses(*models.scoring_members().front(), *data, rows, 1);
  EXPECT_GT(misses.norm(), 0);
  EXPECT_EQ(forecast_misses(*doubt.mended(), *data, rows, 1), misses);

  // Nor does it doubt an episode's first step, whose history is padding.
  History opening(data->spec, 1, doubt.window());
  opening.start(0, data->rows.middleRows(200, 1), 1);
  const Matrix features = doubt.features(opening, 0, 1);
  EXPECT_LT((features * doubt.most_harmful({features.transpose()}))(0, 0), 1e-3);
}

TEST(Gain, TheIntervalHoldsEveryEstimateAndReachesTheWorstRewardWhereModelsAreRuledOut) {
  Gain gain{
      .mean = 3, .baseline = -5, .sampling = 0.3, .hostile = 0.4, .mending = -4, .correction = 1};
  EXPECT_DOUBLE_EQ(gain.low(), 2 - 4 - 0.5);
  EXPECT_DOUBLE_EQ(gain.high(), 3 + 0.5);
  gain.worst_reward = -20;
  EXPECT_DOUBLE_EQ(gain.low(), -15);
}

TEST(Gain, ANoisyCheckAgainstTheLogsWidensOnlyTheEndThatItMoved) {
  const Gain gain{.mean = 10, .sampling = 3, .correction = 6, .check = 4};
  EXPECT_DOUBLE_EQ(gain.low(), 4 - 3);
  EXPECT_DOUBLE_EQ(gain.high(), 10 + 5);
}

TEST(Gain, ItHoldsTheModelsOwnCostOfATestSignalWhereTheLogsSayLess) {
  const Gain gain{.mean = 5, .test_signal = 10, .correction = 4};
  EXPECT_DOUBLE_EQ(gain.low(), 1);
  EXPECT_DOUBLE_EQ(gain.high(), 1 + 10 + 2);
}

TEST(Retested, AddsWhatTheLogsAddedToTheLawInItsOrder) {
  const auto data = std::make_shared<Dataset>(lagged_logs(1, 801, 0, 0.05, Rng(3)));
  for (int row = 0; row < data->rows.rows(); ++row)
    data->rows(row, 1) = -0.1F * data->rows(row, 0) + (row % 2 == 0 ? 0.2F : -0.2F);
  const FunctionPolicy::Act law = [](const History& history, Rows actions) {
    for (int lane = 0; lane < history.lanes(); ++lane)
      actions(lane, 0) = -0.1F * history.last(lane, 1)[0];
  };
  FunctionPolicy plain(law);
  const Problem problem{.spec = data->spec, .logs = data, .training = whole(*data)};
  Retested tested(std::make_unique<FunctionPolicy>(law), Retested::additions(plain, problem),
                  data->spec, Rng(1));
  History history(data->spec, 1, 1);
  history.start(0, Matrix{{1, 0}}, 1);
  Matrix now(1, 1);
  tested.act(history, now);
  for (int step = 0; step < 20; ++step) {
    const float before = now(0, 0);
    tested.act(history, now);
    EXPECT_NEAR(std::abs(now(0, 0) + 0.1), 0.2, 1e-6);
    EXPECT_NEAR(now(0, 0) + before, -0.2, 1e-6);
  }
}

TEST(MoveCost, ItsSlopesAgreeWithFiniteDifferences) {
  const Spec spec = lagged_logs(1, 20, 0, 0, Rng(1)).spec;
  const Reward cost = with_move_cost(reward_from("0", spec), spec, 1);
  History history(spec, 1, 2);
  const auto value_at = [&](float before, float now) {
    history.start(0, Matrix{{0, before}, {0, now}}, 2);
    float value = 0;
    cost(history, Matrix::Zero(1, 1), {&value, 1});
    return value;
  };
  for (const float move : {-0.5F, -0.02F, 0.01F, 0.3F}) {
    const float by_now = (value_at(0.1F, 0.101F + move) - value_at(0.1F, 0.099F + move)) / 0.002F;
    const float by_before =
        (value_at(0.101F, 0.1F + move) - value_at(0.099F, 0.1F + move)) / 0.002F;
    value_at(0.1F, 0.1F + move);
    Matrix d_rows = Matrix::Zero(1, 4);
    add_move_slopes(spec, history, Vector::Ones(1), d_rows);
    EXPECT_NEAR(d_rows(0, 3), by_now, 1e-3);
    EXPECT_NEAR(d_rows(0, 1), by_before, 1e-3);
    EXPECT_GT(std::abs(by_now), 0.05);
  }
}

TEST(Clone, LearnsTheDeliberateActionsAmongRandomOnes) {
  auto data = std::make_shared<Dataset>(lagged_logs(20, 200, 0, 0.3, Rng(6)));
  Rng rng(7);
  for (int row = 0; row < data->rows.rows(); ++row) {
    if (rng.uniform() < 0.4) data->rows(row, 1) = 0.7F - 0.1F * data->rows(row, 0);
  }
  const auto action_of = [&](const Clone::Options& options) {
    Clone clone(options, {.spec = data->spec, .logs = data, .training = whole(*data)}, Rng(8));
    train(clone);
    History history(data->spec, 1, 1);
    history.start(0, std::vector{1.0F});
    Matrix action(1, 1);
    clone.policy().act(history, action);
    return action(0, 0);
  };
  EXPECT_NEAR(action_of({}), 0.6, 0.05);
  EXPECT_NEAR(action_of({.leaves_out_random = false}), 0.4 * 0.6, 0.08);
}

TEST(Unroll, TheSlopeOfAnOnOffActionHoldsThePriceOfAStart) {
  Dataset data = lagged_logs(4, 100, 0, 0.05, Rng(9));
  data.spec.actions = {Variable::with_levels("u", {0, 1})};
  data.rows.col(1).setZero();
  const Problem problem{.spec = data.spec, .window = 2, .reward_span = 1};
  const auto model = std::make_shared<LinearModel>(data.spec, 2);
  const Starts starts = [&](Rng& rng) { return start_at(data, 5 + rng.index(50), 2, 1); };
  const kernels::Mlp mlp(features_for(problem).size(), std::array{8}, 1);
  kernels::Buffer weights(mlp.size);
  weights[mlp.head.bias.offset] = -0.5F;  // Off, and not far from on.
  const auto slope_under = [&](const std::string& text) {
    const Reward reward = reward_from(text, data.spec);
    const SmoothPlant plant{make_model_environment({data.spec, {model}, reward, starts}, 4),
                            model->pull_back(4),
                            {reward}};
    Unroll unroll(problem, mlp, weights.data(), nullptr, 4);
    unroll.forward(plant, 3, Rng(11));
    unroll.backward(plant, 0);
    return unroll.gradient()[mlp.head.bias.offset];
  };
  // The difference between the two levels' costs, times the slope of (1 + tanh) / 2.
  const double squash = (1 - std::pow(std::tanh(0.5), 2)) / 2;
  EXPECT_NEAR(slope_under("2*u - 3*(u > 0.5 && last_u == 0)"), 1 * squash, 1e-5);
  EXPECT_NEAR(slope_under("-2*u^2"), 2 * squash, 1e-5);
}

TEST(LearnedPlant, ASlowObservationIsHeldForThePolicyAndNotForTheReward) {
  const Dataset data = lagged_logs(1, 10, 0, 0, Rng(1));
  const auto ramp = std::make_shared<LinearModel>(data.spec, 1);
  ramp->bias[0] = 0.01F;
  const auto environment = make_model_environment(
      {.spec = data.spec,
       .members = {ramp},
       .reward = reward_from("x", data.spec),
       .starts = [](Rng& /*rng*/) { return Start{.rows = Matrix::Zero(1, 2), .length = 50}; },
       .report_steps = {5}},
      1);
  History history(data.spec, 1, environment->window());
  Outcome outcome(data.spec, 1);
  Rng rng(2);
  environment->reset(0, rng, history);
  std::vector<int> reports;
  for (int step = 0; step < 20; ++step) {
    environment->step(history, rng, outcome);
    EXPECT_NEAR(outcome.reward[0], 0.01 * step, 1e-6);
    if (outcome.next(0, 0) != history.state(0)[0]) {
      EXPECT_NEAR(outcome.next(0, 0), 0.01 * (step + 1), 1e-6);
      reports.push_back(step);
    }
    history.push(outcome.next);
  }
  ASSERT_FALSE(reports.empty());
  EXPECT_THAT(reports, ElementsAre(reports[0], reports[0] + 5, reports[0] + 10, reports[0] + 15));
}

// Its first `lost` lanes are outside the data.
class PartlyLost final : public Environment {
 public:
  PartlyLost(std::unique_ptr<Environment> inner, int lost)
      : inner_(std::move(inner)), lost_(lost) {}
  [[nodiscard]] const Spec& spec() const override { return inner_->spec(); }
  [[nodiscard]] int window() const override { return inner_->window(); }
  void reset(int lane, Rng& rng, History& history) override { inner_->reset(lane, rng, history); }
  void checkpoint(Checkpoint& /*keep*/) override {}
  void step(const History& history, Rng& rng, Outcome& outcome) override {
    inner_->step(history, rng, outcome);
    std::fill_n(outcome.outside.begin(), lost_, 1);
    std::fill_n(outcome.penalty.begin(), lost_, 1);
  }

 private:
  std::unique_ptr<Environment> inner_;
  int lost_;
};

TEST(Unroll, LostRolloutsTeachOnlyWhereMostAreLost) {
  const Dataset data = lagged_logs(4, 100, 0, 0.05, Rng(9));
  const Problem problem{.spec = data.spec, .reward_span = 1};
  const auto model = std::make_shared<LinearModel>(data.spec, 1);
  const Starts starts = [&](Rng& /*rng*/) { return start_at(data, 5, 1, 1); };
  const Reward reward = reward_from("u", data.spec);
  const kernels::Mlp mlp(features_for(problem).size(), std::array{8}, 1);
  const kernels::Buffer weights(mlp.size);
  const auto slope_with = [&](int lost) {
    auto environment = make_model_environment({data.spec, {model}, reward, starts}, 4);
    const SmoothPlant plant{
        .environment = std::make_unique<PartlyLost>(std::move(environment), lost),
        .pull_back = model->pull_back(4),
        .terms = {reward},
        .gives_up_outside = true};
    Unroll unroll(problem, mlp, weights.data(), nullptr, 4);
    unroll.forward(plant, 3, Rng(11));
    unroll.backward(plant, 0);
    return unroll.gradient()[mlp.head.bias.offset];
  };
  EXPECT_LT(slope_with(0), 0);
  EXPECT_FLOAT_EQ(slope_with(1), 0.75F * slope_with(0));
  EXPECT_FLOAT_EQ(slope_with(4), slope_with(0));
}

TEST(Unroll, TheGradientAgreesWithFiniteDifferencesOfTheCost) {
  const auto data = std::make_shared<Dataset>(lagged_logs(4, 100, 1, 0.05, Rng(9)));
  const Problem problem{.spec = data->spec, .discount = 1 - 1e-9, .window = 3, .reward_span = 4};
  const auto model =
      std::make_shared<LinearModel>(LeastSquares(*data, anchors(whole(*data), 3, 1), 3).solve());
  const Starts starts = [&](Rng& rng) { return start_at(*data, 5 + rng.index(50), 3, 2); };
  const Reward reward = reward_from("-(next_x - 1)^2 - 0.3*u^2 - x*u", data->spec);
  SmoothPlant plant{make_model_environment({data->spec, {model}, reward, starts}, 4),
                    model->pull_back(4)};
  for (const char* term : {"-(next_x - 1)^2", "-0.3*u^2", "-x*u"})
    plant.terms.push_back(reward_from(term, data->spec));
  const kernels::Mlp mlp(features_for(problem).size(), std::array{8}, 1);
  kernels::Buffer weights(mlp.size);
  Rng rng(10);
  mlp.initialise(weights.data(), rng);

  // Episodes end after two of the three steps, so that every step that counts also teaches.
  Unroll unroll(problem, mlp, weights.data(), nullptr, 4);
  const auto cost = [&] {
    unroll.forward(plant, 3, Rng(11));
    return unroll.costs().mean();
  };
  cost();
  unroll.backward(plant, 0);
  const kernels::Buffer gradient = unroll.gradient();
  for (int i = 0; i < 8; ++i) {
    const int at = mlp.head.weights.offset + i;
    weights[at] += 0.01F;
    const float above = cost();
    weights[at] -= 0.02F;
    EXPECT_NEAR(gradient[at], (above - cost()) / 0.02F, 2e-4) << i;
    weights[at] += 0.01F;
  }
  EXPECT_GT(Vector::Map(&gradient[mlp.head.weights.offset], 8).norm(), 0.02);
}

}  // namespace
}  // namespace inlier
