#include <gmock/gmock.h>

#include "density/logs.hpp"
#include "inlier/data/logs.hpp"

namespace inlier {
namespace {

using testing::Each;

class RealLogs : public testing::Test {
 protected:
  static constexpr const char* kFolder = "../shared/data";

  void SetUp() override {
    if (!std::filesystem::exists(kFolder)) GTEST_SKIP() << kFolder << " is absent";
  }

  static Dataset read(const char* config) {
    DataOptions options;
    Keys keys(Json::parse(config), "data");
    options.keys(keys);
    return read_logs(options, kFolder).data;
  }
};

// Validation is one or two of eight runs, and some runs never get hot.
TEST_F(RealLogs, TheHeatersRegionHardlyDependsOnWhichRunsAreHeldOut) {
  const Dataset data =
      read(R"({"files": ["tclab_runs/*.csv"], "observations": ["T1"], "actions": ["Q1"]})");
  const Matrix usual = Eigen::VectorXf::LinSpaced(200, 25, 60);
  for (int seed = 0; seed < 10; ++seed) {
    Region region = region_from({}, data.spec);
    region.fit(data, split(data, Rng(seed)), Rng(seed));
    EXPECT_THAT(Measured(region, usual).depth, Each(0)) << seed;
    EXPECT_THAT(Measured(region, Matrix{{15}, {77}}).outside, Each(1)) << seed;
  }
}

TEST_F(RealLogs, TenMinutesOfTwoTemperaturesKeepTheirPath) {
  const Dataset data = read(R"json({
    "files": ["tclab_two_heaters.txt"],
    "observations": [{"name": "T1", "column": "Temperature 1 (degC)"},
                     {"name": "T2", "column": "Temperature 2 (degC)"}],
    "actions": [{"name": "Q1", "column": "Heater 1 (%)"}]})json");
  const Region region = fitted({}, data);
  const Measured training(region, states_of(data, split(data, Rng(1)).training));
  EXPECT_EQ(training.share_outside(), 0);
  EXPECT_LT(training.share_penalised(), 0.03);
  EXPECT_GT(region.choices()["margin"].get<double>(), 0.5);
  const float hottest = data.rows.col(0).maxCoeff();
  const float coldest = data.rows.col(1).minCoeff();
  EXPECT_THAT(Measured(region, Matrix{{hottest, coldest}}).outside, Each(1));
}

}  // namespace
}  // namespace inlier
