#include "inlier/density/kde.hpp"

#include <gmock/gmock.h>

#include "density/logs.hpp"

namespace inlier {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
using Periods = std::vector<double>;

// The definition: a float64 log-sum-exp over every point, with angles as (cos, sin).
double exact(const Matrix& points, const Periods& periods, double bandwidth,
             std::span<const float> query) {
  Eigen::ArrayXd squared = Eigen::ArrayXd::Zero(points.rows());
  int dimensions = 0;
  for (Eigen::Index axis = 0; axis < points.cols(); ++axis) {
    const Eigen::ArrayXd gaps = points.col(axis).cast<double>().array() - query[axis];
    const double radius = periods[axis] / kTurn;
    if (radius > 0) {
      squared += 2 * radius * radius * (1 - (gaps / radius).cos());
    } else {
      squared += gaps.square();
    }
    dimensions += radius > 0 ? 2 : 1;
  }
  const Eigen::ArrayXd logs = -squared / (2 * bandwidth * bandwidth);
  const double top = logs.maxCoeff();
  return top + std::log((logs - top).max(-200).exp().mean()) -
         dimensions * std::log(std::sqrt(kTurn) * bandwidth);
}

std::unique_ptr<Kde> fit(const Matrix& points, const Periods& periods, Kde::Options options = {}) {
  auto kde = std::make_unique<Kde>(options);
  Rng rng(1);
  kde->fit(points, periods, rng);
  return kde;
}

std::vector<float> logs_at(const Kde& kde, const Matrix& queries) {
  std::vector<float> logs(queries.rows());
  kde.log_density(queries, logs);
  return logs;
}

// Queries lie from a tenth of a bandwidth to a hundred away from fitted points.
void expect_within_bound(const Matrix& points, const Periods& periods, Kde::Options options = {}) {
  const auto kde = fit(points, periods, options);
  Rng rng(2);
  Matrix queries = normal_rows(300, points.cols(), Rng(3));
  for (auto query : queries.rowwise()) {
    const auto distance = static_cast<float>(kde->bandwidth() * std::pow(10, rng.uniform(-1, 2)));
    query = points.row(rng.index(points.rows())) + distance * query;
  }
  const std::vector<float> logs = logs_at(*kde, queries);
  for (Eigen::Index i = 0; i < queries.rows(); ++i) {
    const double truth = exact(points, periods, kde->bandwidth(), row_span(queries, i));
    ASSERT_NEAR(logs[i], truth, Kde::kErrorNats + 1e-5 * std::abs(truth))
        << points.cols() << " axes, at " << queries.row(i);
  }
}

TEST(Kde, MatchesKnownValuesFarIntoTheTail) {
  const Matrix points{{0}, {1}, {2}};
  const Matrix queries{{1}, {10}, {100}};
  const std::vector<float> logs = logs_at(*fit(points, {0}, {.bandwidth = 0.5}), queries);
  const std::array known{-1.084858875, -129.324403641, -19209.324403641};
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(exact(points, {0}, 0.5, row_span(queries, i)) / known[i], 1, 1e-9);
    EXPECT_NEAR(logs[i] / known[i], 1, 3e-7);  // A float's precision.
  }
}

TEST(Kde, ScottsRuleFollowsTheUnits) {
  const Matrix points{{0}, {1}, {2}};
  EXPECT_NEAR(fit(points, {0})->bandwidth(), 0.802742, 1e-6);
  EXPECT_NEAR(fit(1000 * points, {0})->choices()["bandwidth"].get<double>(), 802.742, 1e-3);
}

TEST(Kde, KeepsItsBoundInAnyDimension) {
  for (const int columns : {1, 2, 3, 4, 8, 30}) {
    expect_within_bound(trajectories(5000, columns, Rng(columns)), Periods(columns));
  }
}

TEST(Kde, KeepsItsBoundOnAxesThatWrap) {
  expect_within_bound(paper_logs(1, 100).rows.leftCols(1), {kTurn}, {.bandwidth = 0.1});
  expect_within_bound(paper_logs(1, 100).rows.leftCols(2), {kTurn, 0});
  expect_within_bound(3 * trajectories(3000, 3, Rng(1)), {0, 4, 9}, {.bandwidth = 0.4});
  for (const double wide : {0.3, 1.0, 20.0}) {
    expect_within_bound(trajectories(2000, 1, Rng(1)), {kTurn}, {.bandwidth = wide});
  }
}

TEST(Kde, KeepsItsBoundOnAwkwardPoints) {
  Matrix points = trajectories(5000, 2, Rng(1));
  expect_within_bound(points.array().round(), {0, 0}, {.bandwidth = 0.15});
  expect_within_bound(Matrix::Ones(5000, 2), {0, 0});
  expect_within_bound(1e-9F * points, {0, 0});
  expect_within_bound(1000 * points.array() + 1e9F, {0, 0});
  expect_within_bound(points, {0, 0}, {.bandwidth = 1e-4});
  expect_within_bound(points.array().pow(5), {0, 0}, {.bandwidth = 0.2});
  points.topRows(3).setConstant(1e8F);
  expect_within_bound(points, {0, 0}, {.bandwidth = 0.2});
}

TEST(Kde, IsFiniteAtEveryFinitePoint) {
  const auto kde = fit(trajectories(2000, 2, Rng(1)), {0, kTurn}, {.bandwidth = 1e-3});
  const auto logs = logs_at(*kde, Matrix{{3e38F, 0}, {0, -3e38F}, {NAN, 0}, {0, INFINITY}});
  EXPECT_TRUE(std::isfinite(logs[0]) && std::isfinite(logs[1]));
  EXPECT_EQ(logs[2], -INFINITY);
  EXPECT_EQ(logs[3], -INFINITY);
}

TEST(Kde, CrossValidationFindsStructureThatScottsRuleBlurs) {
  const Kde::Options validated{.rule = Kde::Rule::cross_validated};
  Matrix points = normal_rows(2000, 1, Rng(1));
  const auto ratio = [&] {
    return fit(points, {0}, validated)->bandwidth() / fit(points, {0})->bandwidth();
  };
  EXPECT_NEAR(std::log2(ratio()), 0, 1);  // Scott's rule is made for a normal density.
  for (Eigen::Index i = 0; i < points.rows(); i += 2) points(i, 0) += 20;
  EXPECT_LT(ratio(), 0.25);

  // Sharing no structure, uniform angles are fitted best by a wide kernel.
  Rng rng(2);
  for (float& angle : std::span(points.data(), points.size())) angle = rng.uniform(-3.14, 3.14);
  EXPECT_GT(fit(points, {kTurn}, validated)->bandwidth(), 0.2);
}

TEST(Kde, RestoresFromItsCheckpoint) {
  const auto kde = fit(trajectories(2000, 2, Rng(1)), {0, kTurn});
  Kde restored({});
  Checkpoint::restore(restored, Checkpoint::save(*kde));
  const Matrix queries = 3 * normal_rows(100, 2, Rng(2));
  EXPECT_EQ(logs_at(restored, queries), logs_at(*kde, queries));
}

TEST(Kde, ReadsABandwidthOrARule) {
  const auto read = [](const Json& value) {
    return parse_options<Kde::Options>({{"bandwidth", value}}, "density");
  };
  EXPECT_EQ(read(0.1).bandwidth, 0.1);
  EXPECT_EQ(read(nullptr).rule, Kde::Rule::scott);
  EXPECT_EQ(read("cross-validated").rule, Kde::Rule::cross_validated);
  for (const Json& bad : {Json(0), Json(-1), Json("scot"), Json(true), Json::array({1})}) {
    EXPECT_THAT([&] { read(bad); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("density.bandwidth")));
  }
}

}  // namespace
}  // namespace inlier
