#include "data/scratch_logs.hpp"
#include "inlier/world_model/forecast.hpp"

namespace inlier {
namespace {

TEST(RealLogs, NoChangeMissesTheHeatersSecondRunsByTheKnownAmount) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << kRealLogs << " is absent";
  const Dataset data =
      read_with(R"({"files": "tclab_runs/*run_2*", "observations": "T1", "actions": "Q1"})",
                kRealLogs)
          .data;
  const auto errors = forecast_errors(*no_change(), data, anchors(whole(data), 1, 20), 20);
  EXPECT_NEAR(errors(19, 0), 2.48, 0.02);
}

}  // namespace
}  // namespace inlier
