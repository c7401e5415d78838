#include "inlier/density/mixture.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numbers>

#include "inlier/core/error.hpp"
#include "inlier/density/gmm_density.hpp"
#include "inlier/density/mixture_fit.hpp"

namespace inlier {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kNoFloor = 1e-30;

Mixture empty(int dimensions, double floor = kNoFloor) {
  return {std::vector(dimensions, floor), std::vector(dimensions, 0.0)};
}

Gaussian round_unit(const std::vector<double>& mean, double variance = 1, double weight = 1) {
  const auto size = std::ssize(mean);
  return {weight, Eigen::VectorXd::Map(mean.data(), size),
          variance * Eigen::MatrixXd::Identity(size, size)};
}

// Unit normals about `clusters` centres, 10 apart on the diagonal.
Matrix clustered(int rows, int columns, int clusters, Rng& rng) {
  Matrix points(rows, columns);
  for (int row = 0; row < rows; ++row) {
    for (float& value : row_span(points, row)) value = 10.0 * (row % clusters) + rng.normal();
  }
  return points;
}

TEST(Mixture, StaysInLogSpaceFarFromEveryUnit) {
  Mixture mixture = empty(1);
  mixture.add(round_unit({0}));
  mixture.add(round_unit({10}));
  EXPECT_NEAR(mixture.log_density(std::array{1000.0F}), -490051.612086, 1e-6);
  std::array<double, 2> shares{};
  mixture.shares(std::array{1000.0F}, shares);
  EXPECT_EQ(shares, (std::array{0.0, 1.0}));
}

TEST(Mixture, MayStopAtEnoughAndIsExactBelowIt) {
  Rng rng(3);
  Mixture mixture({0.01, 0.01}, {0, 0});
  for (int unit = 0; unit < 20; ++unit) {
    mixture.add({.weight = rng.uniform(1, 9),
                 .mean = Eigen::Vector2d(rng.normal(), rng.normal()),
                 .covariance = 0.1 * Eigen::Matrix2d::Identity()});
  }
  constexpr double kEnough = -5;
  int stopped = 0;
  for (int i = 0; i < 200; ++i) {
    const std::array point{static_cast<float>(2 * rng.normal()), static_cast<float>(rng.normal())};
    const double whole = mixture.log_density(point);
    const double early = mixture.log_density(point, kEnough);
    EXPECT_NEAR(std::min(early, kEnough), std::min(whole, kEnough), 1e-12);
    stopped += early < whole ? 1 : 0;
  }
  EXPECT_GT(stopped, 50);
}

TEST(Mixture, HoldsADensityThatOverflowsOutsideLogSpace) {
  Mixture mixture = empty(200);
  mixture.add(round_unit(std::vector(200, 0.0), 1e-6));
  EXPECT_NEAR(mixture.log_density(std::vector(200, 0.0F)), 1197.763349, 1e-6);
}

TEST(Mixture, ConditionsFarFromEveryUnit) {
  Mixture mixture = empty(2);
  mixture.add(round_unit({0, 1}));
  mixture.add(round_unit({10, 5}));
  EXPECT_DOUBLE_EQ(mixture.condition(std::array{5.0F}).mean, 3);
  EXPECT_DOUBLE_EQ(mixture.condition(std::array{5.0F}).variance, 5);
  EXPECT_DOUBLE_EQ(mixture.condition(std::array{1000.0F}).mean, 5);
  EXPECT_DOUBLE_EQ(mixture.condition(std::array{-1000.0F}).mean, 1);
  EXPECT_TRUE(std::isfinite(mixture.condition(std::array{3e38F}).variance));
}

TEST(Mixture, ConditionsOnASharedHeadAsOnWholePoints) {
  Rng rng(1);
  const Matrix points = clustered(300, 5, 1, rng);
  const Mixture mixture = fit_mixture(points, std::vector(5, 0.0), {.units = 11}, rng);
  std::array<Conditional, 2> both;
  mixture.condition(std::array{0.1F, -0.4F}, std::array{1.0F, 0.5F, -1.0F, 0.2F}, both);
  const Conditional second = mixture.condition(std::array{0.1F, -0.4F, -1.0F, 0.2F});
  EXPECT_NEAR(both[0].mean, mixture.condition(std::array{0.1F, -0.4F, 1.0F, 0.5F}).mean, 1e-12);
  EXPECT_NEAR(both[1].mean, second.mean, 1e-12);
  EXPECT_NEAR(both[1].variance, second.variance, 1e-12);
  EXPECT_NEAR(both[1].log_density, second.log_density, 1e-12);
}

TEST(OnlineEm, KeepsTheMomentsOfAStreamAcrossACheckpoint) {
  Mixture unbroken = empty(1, 0.1);
  unbroken.add(round_unit({1}, 0));
  unbroken.online_step(std::array{2.0F}, 1, Forgetting::plain);
  Mixture resumed;
  Checkpoint::restore(resumed, Archive::parse(Checkpoint::save(unbroken).serialise(), "saved"));
  for (const float value : {3.0F, 4.0F}) {
    unbroken.online_step(std::array{value}, 1, Forgetting::plain);
    resumed.online_step(std::array{value}, 1, Forgetting::plain);
  }
  EXPECT_DOUBLE_EQ(unbroken.unit(0).mean[0], 2.5);
  EXPECT_DOUBLE_EQ(unbroken.unit(0).covariance(0, 0), 1.25);
  EXPECT_EQ(Checkpoint::save(resumed), Checkpoint::save(unbroken));
}

TEST(OnlineEm, EachForgettingRuleWeighsAsItsFormulaSays) {
  // The first two units share the sample equally, and the third has none of it.
  const auto weights = [](Forgetting forgetting) {
    Mixture mixture = empty(1);
    for (const double mean : {-1.0, 1.0, 100.0}) mixture.add(round_unit({mean}, 1, 2));
    mixture.online_step(std::array{0.0F}, 0.64, forgetting);
    return Eigen::Vector2d(mixture.unit(0).weight, mixture.unit(2).weight);
  };
  EXPECT_TRUE(weights(Forgetting::plain).isApprox(Eigen::Vector2d(1.28 + 0.5, 1.28)));
  EXPECT_TRUE(weights(Forgetting::local).isApprox(Eigen::Vector2d(1.6 + 0.5, 2)));
  EXPECT_TRUE(weights(Forgetting::matched).isApprox(Eigen::Vector2d(1.6 + 0.2 / 0.36, 2)));
}

TEST(OnlineEm, AUnitThatIsForgottenEntirelyStaysFinite) {
  Mixture mixture = empty(1, 0.01);
  mixture.add(round_unit({0}));
  mixture.add(round_unit({1000}));
  for (int step = 0; step < 2000; ++step) {
    mixture.online_step(std::array{0.0F}, 0.5, Forgetting::plain);
  }
  mixture.online_step(std::array{1001.0F}, 0.5, Forgetting::plain);
  EXPECT_DOUBLE_EQ(mixture.unit(1).mean[0], 1001);
  EXPECT_TRUE(std::isfinite(mixture.log_density(std::array{500.0F})));
}

TEST(Mixture, OneUnitCoversAClusterOnTheSeamOfAnAngle) {
  Rng rng(2);
  Matrix points(4000, 1);
  for (float& angle : points.reshaped()) angle = wrap_angle(kTurn / 2 + 0.2 * rng.normal());
  Mixture mixture = fit_mixture(points, std::array{kTurn}, {}, rng);
  ASSERT_EQ(mixture.size(), 1);
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_NEAR(std::abs(mixture.unit(0).mean[0]), kTurn / 2, 0.02);
    EXPECT_NEAR(mixture.unit(0).covariance(0, 0), 0.04, 0.005);
    for (const float angle : points.reshaped()) {
      mixture.online_step(std::array{angle}, 0.999, Forgetting::local);
    }
  }
}

TEST(BatchEm, NeverLowersTheLikelihood) {
  for (int seed = 0; seed < 10; ++seed) {
    Rng rng(seed);
    const int columns = 1 + seed % 5;
    const Matrix points = clustered(500, columns, 3, rng);
    Mixture mixture = fit_mixture(points, std::vector(columns, 0.0),
                                  {.units = 2 + seed, .floor = 1e-5, .max_steps = 1}, rng);
    double before = mixture.batch_step(points);
    for (int step = 0; step < 10; ++step) {
      const double after = mixture.batch_step(points);
      EXPECT_GE(after, before - 1e-6);  // The floor is not part of the maximisation.
      before = after;
    }
  }
}

TEST(BatchEm, KeepsVariancesAtTheFloorUnderALargeOffset) {
  Mixture mixture = empty(1, 0.1);
  mixture.add(round_unit({9000}));
  mixture.add(round_unit({100}));
  mixture.batch_step(Matrix{{9999}, {0}});
  for (const float point : {9999.0F, 0.0F}) {
    EXPECT_NEAR(mixture.log_density(std::array{point}), std::log(0.5 / std::sqrt(kTurn * 0.1)),
                1e-9);
  }
}

TEST(BatchEm, BicFindsTheNumberOfClusters) {
  Rng rng(3);
  EXPECT_EQ(fit_mixture(clustered(2000, 3, 1, rng), std::vector(3, 0.0), {}, rng).size(), 1);
  EXPECT_EQ(fit_mixture(clustered(2000, 3, 4, rng), std::vector(3, 0.0), {}, rng).size(), 4);
}

TEST(Mixture, RefusesWhatItCannotLearnFrom) {
  Rng rng(4);
  Mixture mixture = empty(1);
  EXPECT_THROW((void)mixture.log_density(std::array{0.0F}), Error);
  mixture.add(round_unit({0}));
  EXPECT_THROW(mixture.online_step(std::array{NAN}, 0.9, Forgetting::local), InputError);
  EXPECT_THROW(mixture.batch_step(Matrix{{INFINITY}}), InputError);
  EXPECT_THROW(mixture.batch_step(Matrix{{1, 2}}), InputError);
  EXPECT_THROW(empty(Mixture::kMaxDimensions + 1), InputError);
  EXPECT_THROW(fit_mixture(Matrix(0, 1), std::array{0.0}, {}, rng), InputError);
  EXPECT_THROW(fit_mixture(Matrix{{1}}, std::array{0.0}, {.units = 4097}, rng), InputError);
}

TEST(GmmDensity, GivesFiniteScoresOnDegenerateData) {
  Rng rng(5);
  Matrix twins = clustered(200, 2, 2, rng);
  twins.col(1) = twins.col(0);
  Matrix constant = twins;
  constant.col(1).setConstant(5);
  const Matrix duplicates = Matrix::Constant(50, 2, 3);
  for (const Matrix& points : {twins, constant, duplicates, Matrix{{0, 1}, {2, 3}}}) {
    for (const std::optional<int> units : {std::optional<int>(), std::optional(10)}) {
      GmmDensity density({.units = units});
      density.fit(points, std::array{0.0, 0.0}, rng);
      std::array<float, 2> scores{};
      density.log_density(Matrix{{points(0, 0), points(0, 1)}, {3e38F, -3e38F}}, scores);
      EXPECT_GT(scores[0], -10);
      EXPECT_TRUE(std::isfinite(scores[0]) && std::isfinite(scores[1]) && scores[1] < -1e6);
    }
  }
}

TEST(GmmDensity, FindsTheTrueDensityFromASampleOfManyRows) {
  Rng rng(6);
  GmmDensity density({});
  density.fit(clustered(100000, 30, 2, rng), std::vector(30, 0.0), rng);
  GmmDensity restored({});
  Checkpoint::restore(restored, Checkpoint::save(density));
  std::array<float, 1> score{};
  restored.log_density(Matrix::Zero(1, 30), score);
  // The floor adds 0.05^2 of each column's variance of 26.
  EXPECT_NEAR(score[0], std::log(0.5) - 15 * std::log(kTurn * 1.065), 0.2);
}

TEST(GmmDensity, ManyColumnsInFloat32ScoreAsTheFloat64MixtureDoes) {
  for (const int columns : {16, 70, 300}) {
    Rng rng(columns);
    Matrix points = clustered(1500, columns, 3, rng);
    std::vector periods(columns, 0.0);
    periods[1] = 7;
    Rng same = rng;
    GmmDensity density({.units = 3});
    density.fit(points, periods, rng);
    const Mixture exact = fit_mixture(points, periods, {.units = 3}, same);
    points.topRows(10).array() += 2;
    std::vector<float> scores(50);
    density.log_density(points.topRows(50), scores);
    for (int row = 0; row < 50; ++row) {
      const double wanted = exact.log_density(row_span(points, row));
      EXPECT_NEAR(scores[row], wanted, 1e-4 * std::abs(wanted)) << columns;
    }
  }
}

}  // namespace
}  // namespace inlier
