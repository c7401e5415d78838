#include "inlier/data/draft.hpp"

#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::ElementsAre;

using Draft = ScratchLogs;

Logs read_drafted(const std::vector<std::filesystem::path>& files) {
  return read_with(parse_json(draft_config(files), "draft").at("data").dump(), "elsewhere");
}

TEST_F(Draft, AwkwardHeadersStayText) {
  write("log.csv",
        ",t,angle (rad),\"a\n\"\"b\"\" */\",T \xB0,v,v,mode,Set point,valve\n"
        "0,0,1,1,1,1,1,auto,1,1\n1,5,2,2,2,2,2,auto,2,2\n");
  const Logs logs = read_drafted({folder / "log.csv"});
  EXPECT_THAT(logs.data.spec.names(), ElementsAre("angle", "a_b", "T", "v", "v_2", "valve"));
  EXPECT_TRUE(logs.data.spec.observations[0].angle);
  EXPECT_EQ(logs.data.interval, 5);
}

TEST_F(Draft, WithoutNamesTheLastColumnIsTheAction) {
  write("log.csv", "1 2 3\n4 5 6\n");
  EXPECT_EQ(read_drafted({folder / "log.csv"}).data.spec.actions.at(0).name, "x3");
}

TEST_F(Draft, FindsTheActionsOfTheRealLogs) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << kRealLogs << " is absent";
  const auto actions = [](std::vector<std::filesystem::path> files) {
    for (auto& file : files) file = kRealLogs / file;
    return Spec{.actions = read_drafted(files).data.spec.actions}.names();
  };
  EXPECT_THAT(actions({"tclab_runs/step_50_run_1.csv", "tclab_runs/sin_5_50_run_1.csv"}),
              ElementsAre("Q1"));
  EXPECT_THAT(actions({"tclab_two_heaters.txt"}), ElementsAre("Heater_1", "Heater_2"));
  EXPECT_THAT(actions({"pendulum_energy_shaping.csv"}), ElementsAre("torque"));
  EXPECT_THAT(actions({"store_temperatures.csv", "store_controls.csv"}),
              ElementsAre("uCool", "uFreCool", "uRef"));
}

}  // namespace
}  // namespace inlier
