#include <gmock/gmock.h>

#include "density/logs.hpp"
#include "inlier/density/kde.hpp"
#include "support/described.hpp"

namespace inlier {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

const Json kDefaults = Json::object();

TEST(Region, ThePapersSettingsFlagTheMiddleOfTheBand) {
  const Json paper = {{"on", "theta"}, {"bandwidth", 0.1}, {"threshold", 0.025}, {"margin", 0}};
  const auto [first, last] = flagged_degrees(fitted(paper, paper_logs(1)), &Measured::outside);
  EXPECT_NEAR(first, 75, 2.5);
  EXPECT_NEAR(last, 100, 2.5);
}

TEST(Region, DefaultsPenaliseTheWholeBandAndLittleMore) {
  for (const int seed : {11, 12, 13}) {
    const Region region = fitted({{"on", "theta"}}, paper_logs(seed));
    const auto [first, last] = flagged_degrees(region, &Measured::depth);
    EXPECT_THAT(first, testing::AllOf(testing::Gt(60), testing::Lt(72)));
    EXPECT_THAT(last, testing::AllOf(testing::Gt(108), testing::Lt(114)));
    EXPECT_LT(region.figures()["validation_penalised"].get<double>(), 0.02);
  }
}

// The KDE of a normal sample is normal, with variance 1 + h^2, so the edge is a known sphere.
TEST(Region, DepthIsTheDistanceToTheShrunkenEdge) {
  constexpr double kBandwidth = 0.4;
  constexpr double kRadius = 2;
  const double variance = 1 + kBandwidth * kBandwidth;
  for (const int columns : {1, 2, 3}) {
    const double threshold = std::exp(-kRadius * kRadius / (2 * variance)) /
                             std::pow(2 * std::numbers::pi * variance, columns / 2.0);
    const Region region =
        fitted({{"bandwidth", kBandwidth}, {"threshold", threshold}, {"margin", 1}},
               logs_of(normal_rows(100'000, columns, Rng(columns))));
    const Matrix states = 1.5 * normal_rows(2000, columns, Rng(5));
    const Measured measured(region, states);
    for (Eigen::Index i = 0; i < states.rows(); ++i) {
      const double beyond = (states.row(i).norm() - kRadius) / kBandwidth;
      // The sample's own noise moves the edge by up to a tenth of a bandwidth.
      ASSERT_NEAR(measured.depth[i], std::max(0.0, beyond + 1), 0.2) << states.row(i);
      if (std::abs(beyond) < 0.2) continue;
      ASSERT_EQ(measured.outside[i], beyond > 0) << states.row(i);
    }
  }
}

TEST(Region, DepthIsContinuousAcrossTheWrap) {
  Dataset data = paper_logs(1, 300);
  // Turned so that the band lies across pi.
  for (float& theta : data.rows.col(0)) theta = wrap_angle(theta + 1.5);
  const Region region = fitted(kDefaults, data);
  Matrix states = Matrix::Ones(4001, 2);
  states.col(0).setLinSpaced(-10, 10);
  const Measured measured(region, states);
  const double bandwidths_a_step = 0.005 / region.choices()["bandwidth"].get<double>();
  for (int i = 1; i < states.rows(); ++i) {
    ASSERT_NEAR(measured.depth[i], measured.depth[i - 1], 1.1 * bandwidths_a_step) << states(i, 0);
  }
  EXPECT_GT(Measured(region, Matrix{{3.14F, 1}}).depth[0], 0);
}

TEST(Region, ANarrowAngleIsScaledLikeAnyColumn) {
  Dataset data = logs_of(0.01F * normal_rows(5000, 1, Rng(1)));
  data.spec.observations[0].angle = true;
  for (float& angle : data.rows.col(0)) angle = wrap_angle(angle + std::numbers::pi);
  const Measured measured(fitted(kDefaults, data),
                          Matrix{{3.14F}, {-3.14F}, {9.42F}, {3.08F}, {0}});
  EXPECT_THAT(measured.outside, ElementsAre(0, 0, 0, 1, 1));
}

class AnyRegion : public testing::TestWithParam<std::pair<const char*, int>> {
 protected:
  const int columns = GetParam().second;
  Json config = {{"kind", GetParam().first}};
  Dataset data = logs_of(trajectories(4000, columns, Rng(columns)));
  const Matrix probes = 1.2F * trajectories(3000, columns, Rng(columns)).array() + 0.3F;
};

INSTANTIATE_TEST_SUITE_P(Kinds, AnyRegion,
                         testing::Values(std::pair("kde", 1), std::pair("kde", 2),
                                         std::pair("kde", 5), std::pair("gmm", 2),
                                         std::pair("gmm", 5)));

TEST_P(AnyRegion, CoversHeldOutRowsAndDeepensAwayFromThem) {
  const Region region = fitted(config, data);
  const Measured held_out(region, states_of(data, split(data, Rng(1)).test));
  EXPECT_LT(held_out.share_outside(), 0.03);
  EXPECT_LT(held_out.share_penalised(), 0.08);

  Matrix away = Matrix::Zero(7, columns);
  away.col(0) << 20, 1e2F, 1e4F, 1e8F, 3e38F, INFINITY, NAN;
  const Measured measured(region, away);
  EXPECT_THAT(measured.outside, Each(1));
  EXPECT_TRUE(std::ranges::is_sorted(measured.depth));
  EXPECT_GT(measured.depth[3], 1e7);
  EXPECT_TRUE(std::isfinite(measured.depth.back()));
}

TEST_P(AnyRegion, WithoutAMarginDepthAndOutsideAgree) {
  config["margin"] = 0;
  const Measured measured(fitted(config, data), probes);
  EXPECT_GT(measured.share_outside(), 0);
  for (std::size_t i = 0; i < measured.depth.size(); ++i) {
    ASSERT_EQ(measured.depth[i] > 0, measured.outside[i] == 1);
  }
}

TEST_P(AnyRegion, IsFreeOfUnits) {
  const Measured before(fitted(config, data), probes);
  for (const float factor : {1e-9F, 1000.0F, 1e9F}) {
    Dataset scaled = data;
    Matrix states = probes;
    scaled.rows.col(0) *= factor;
    states.col(0) *= factor;
    // Rounding the scaled floats is all that differs; a square root at the margin magnifies it.
    EXPECT_THAT(Measured(fitted(config, scaled), states).depth,
                Pointwise(FloatNear(columns > 3 ? 0.02 : 1e-3), before.depth));
  }
}

TEST_P(AnyRegion, RestoresWithoutTheLogs) {
  Region region = fitted(config, data);
  Region restored = region_from(config, data.spec);
  Checkpoint::restore(restored, Checkpoint::save(region));
  EXPECT_TRUE(Measured(restored, probes) == Measured(region, probes));
  EXPECT_EQ(restored.choices(), region.choices());
  EXPECT_EQ(restored.figures(), region.figures());
  const auto graph_of = [&](const Region& one) {
    return described(std::bind_front(&Region::describe, &one), data.spec.state_size());
  };
  EXPECT_TRUE(graph_of(restored) == graph_of(region));
}

TEST_P(AnyRegion, ItsChoicesAreAConfigForTheSameRegion) {
  const Region region = fitted(config, data);
  config.update(region.choices());
  EXPECT_TRUE(Measured(fitted(config, data), probes) == Measured(region, probes));
}

TEST_P(AnyRegion, NeverReadsTheTestRows) {
  Region region = fitted(config, data);
  for (const std::int64_t row : anchors(split(data, Rng(1)).test, 1, 0)) {
    data.rows.row(row).setConstant(NAN);
  }
  Region blind = fitted(config, data);
  EXPECT_TRUE(Checkpoint::save(blind) == Checkpoint::save(region));
}

TEST_P(AnyRegion, FarOutliersStayOutsideAndSpoilNothing) {
  const double before = Measured(fitted(config, data), probes).share_outside();
  for (int row = 0; row < data.rows.rows(); row += 400) data.rows(row, 0) = -9e9F;
  const Region region = fitted(config, data);
  EXPECT_NEAR(Measured(region, probes).share_outside(), before, 0.1);
  EXPECT_GT(region.figures()["outlier_rows"].get<int>(), 0);
  EXPECT_THAT(Measured(region, data.rows.topRows(1)).outside, Each(1));
}

TEST_P(AnyRegion, HeldOutRowsFromElsewhereDoNotLoosenIt) {
  Matrix moved = states_of(data, split(data, Rng(1)).validation);
  moved.col(0).array() += 14;
  data.rows(anchors(split(data, Rng(1)).validation, 1, 0), Eigen::placeholders::all) = moved;
  const Region region = fitted(config, data);
  EXPECT_GT(region.figures()["validation_outside"].get<double>(), 0.99);
  moved.col(0).array() -= 5;
  EXPECT_GT(Measured(region, moved).share_outside(), 0.99);
}

TEST_P(AnyRegion, RefusesSettingsThatLeaveNothing) {
  for (const char* key : {"threshold", "margin"}) {
    Json absurd = config;
    absurd[key] = 1000;
    EXPECT_THAT([&] { fitted(absurd, data); }, ThrowsMessage<InputError>(HasSubstr(key)));
  }
}

TEST_P(AnyRegion, FitsASingleRepeatedRow) {
  for (const int rows : {1, 2, 500}) {
    const Region region = fitted(config, logs_of(Matrix::Constant(rows, columns, 5)));
    EXPECT_THAT(Measured(region, Matrix::Constant(1, columns, 6)).outside, Each(1));
    if (rows <= 2) continue;
    EXPECT_THAT(Measured(region, Matrix::Constant(1, columns, 5)).depth, Each(0));
  }
}

TEST(Region, ConstantAndCollinearColumnsHaveAThickness) {
  for (const int columns : {3, 6}) {
    Matrix rows = trajectories(5000, columns, Rng(1));
    rows.col(1).setConstant(5);
    rows.col(2) = 32 + 1.8F * rows.col(0).array();
    const Region region = fitted(kDefaults, logs_of(rows));
    EXPECT_LT(Measured(region, rows).share_penalised(), 0.02);
    for (const int column : {1, 2}) {
      Matrix moved = rows;
      moved.col(column).array() += 0.5F;
      EXPECT_EQ(Measured(region, moved).share_outside(), 1);
    }
  }
}

TEST(Region, CoversTheGapsOfACoarseSensorButNotThoseBetweenSettings) {
  Matrix rows = 1.2F * normal_rows(50'000, 1, Rng(1));
  const Matrix between{{-1.5F}, {0.5F}};
  EXPECT_THAT(Measured(fitted(kDefaults, logs_of(rows.array().round())), between).depth, Each(0));
  EXPECT_THAT(Measured(fitted(kDefaults, logs_of(rows.array().sign())), between).outside, Each(1));
}

TEST(Region, KeepsASmallSpreadOnALargeOffset) {
  const Matrix rows = 1000 * trajectories(5000, 2, Rng(1)).array() + 1e9F;
  const Region region = fitted(kDefaults, logs_of(rows));
  EXPECT_LT(Measured(region, rows).share_outside(), 0.01);
  EXPECT_EQ(Measured(region, rows.array() + 1e4F).share_outside(), 1);
}

TEST(Region, AShortLogKeepsItsPathWhereverValidationLies) {
  Matrix rows = 0.1F * normal_rows(600, 2, Rng(1));
  const Eigen::ArrayXf time = Eigen::ArrayXf::LinSpaced(600, 0, 1);
  rows.col(0).array() += 30 * (5 * time).sin();
  rows.col(1).array() += 20 * time;
  const Dataset data = logs_of(rows, 600);
  const Region region = fitted(kDefaults, data);
  const Measured training(region, states_of(data, split(data, Rng(1)).training));
  EXPECT_EQ(training.share_outside(), 0);
  EXPECT_LT(training.share_penalised(), 0.03);
  EXPECT_THAT(Measured(region, Matrix{{-30, 0}, {60, 10}}).outside, Each(1));
}

TEST(Region, InManyDimensionsItTellsHeldOutRowsFromShuffledOnes) {
  for (const int columns : {8, 30}) {
    const Dataset data = logs_of(trajectories(8000, columns, Rng(77)));
    const Region region = fitted(kDefaults, data);
    const Matrix held_out = states_of(data, split(data, Rng(1)).test);
    EXPECT_LT(Measured(region, held_out).share_penalised(), 0.04);
    EXPECT_GT(Measured(region, shuffled_columns(held_out, Rng(3))).share_outside(), 0.8);
  }
}

TEST(Region, InManyDimensionsItCatchesAShiftInOneColumn) {
  Rng rng(5);
  Matrix rows = normal_rows(4000, 12, rng);
  for (float& value : rows.col(3)) value = static_cast<float>(rng.uniform(-1, 1));
  const Region region = fitted(kDefaults, logs_of(rows));
  Matrix shifted = rows.topRows(200);
  shifted.col(3).setConstant(1.2F);
  EXPECT_EQ(Measured(region, shifted).share_outside(), 1);
}

TEST(Region, InManyDimensionsItKeepsTheOpeningOfEveryEpisode) {
  constexpr int kSteps = 2000;
  Matrix rows = normal_rows(16 * kSteps, 5, Rng(6));
  for (int row = 0; row < rows.rows(); row += kSteps)
    rows.row(row).array() = 6 + 0.1F * rows.row(row).array();
  const Region region = fitted(kDefaults, logs_of(rows, kSteps));
  EXPECT_EQ(Measured(region, Matrix::Constant(1, 5, 6)).share_outside(), 0);
}

TEST(Region, SeesTheNamedColumnsAndRefusesOthers) {
  Dataset data = logs_of(trajectories(1000, 5, Rng(1)));
  data.spec.disturbances = {{.name = "weather"}};
  data.spec.observations.pop_back();
  const Region region = fitted({{"on", {"weather", "x1"}}}, data);
  EXPECT_THAT(region.columns(), ElementsAre(4, 1));
  Matrix states = data.rows.topRows(2);
  states.col(0) << 1e9F, NAN;
  EXPECT_THAT(Measured(region, states).outside, ElementsAre(0, 1));

  EXPECT_EQ(default_density_kind({}, data.spec), "gmm");
  EXPECT_EQ(default_density_kind({.on = {"x0", "x1", "weather"}}, data.spec), "kde");
  const auto on = [&](const Json& names) {
    return [&data, names] { region_from({{"on", names}}, data.spec); };
  };
  EXPECT_THAT(on("wether"), ThrowsMessage<InputError>(HasSubstr("Did you mean 'weather'")));
  EXPECT_THAT(on({"x1", "x2", "x1"}), ThrowsMessage<InputError>(HasSubstr("twice")));
}

}  // namespace
}  // namespace inlier
