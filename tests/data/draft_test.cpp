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

TEST_F(Draft, KnowsAControlSystemsEndingsAndLeavesOutCounters) {
  std::string text =
      "Rec,Stamp,TIC1.PV (°C),TIC1.SP,TIC1.OP,FV2.OUT,P3.RUN,TIC1.MODE,Energy,T_out,Runtime\n";
  Rng rng(1);
  double energy = 0;
  for (int row = 0; row < 50; ++row) {
    text += fmt::format("{0},2024-01-01 07:{0:02},{1},{2},{3},{4},{5},{6},{7},{8},{9}\n", row,
                        rng.normal(), row / 20, rng.uniform(), rng.uniform(),
                        row % 3 == 0 ? "Running" : "Stopped",
                        row < 9    ? "MAN"
                        : row < 45 ? "AUTO"
                                   : "OFF",
                        energy += rng.uniform(), rng.normal(), 1.5 * row);
  }
  write("log.csv", text);
  const Dataset data = read_drafted({folder / "log.csv"}).data;
  const Spec& spec = data.spec;
  EXPECT_EQ(data.rows.rows(), 45);
  EXPECT_THAT(spec.names(), ElementsAre("TIC1_PV", "T_out", "TIC1_OP", "FV2_OUT", "P3_RUN"));
  EXPECT_EQ(spec.action_size(), 3);
  EXPECT_EQ(spec.observations[0].unit, "°C");
}

TEST_F(Draft, LeavesOutWhatTheReaderWouldRefuse) {
  write("log.csv", "time,x,valve,p\n0,1,2,1 bar\n1,3,4,9 psi\n2,2,1,2 bar\n");
  write("old.csv", "time,w\n900,1\n901,2\n");
  EXPECT_THAT(read_drafted({folder / "log.csv", folder / "old.csv"}).data.spec.names(),
              ElementsAre("x", "valve"));
  write("coarse.csv", "time,x,u\n7:00,1,0\n7:00,2,1\n7:00,3,0\n7:01,2,1\n7:01,5,0\n");
  EXPECT_EQ(read_drafted({folder / "coarse.csv"}).data.transitions(), 4);
}

TEST_F(Draft, FindsTheHeaderBelowAnInstrumentsDetails) {
  write(
      "log.lvm",
      "Measurement\t\nChannels\t2\t\t\nSamples\t1\t1\t\nY_Unit\tDeg C\tPercent\t\nDelta_X\t1\t1\t\n"
      "X_Value\tTank\tHeater\tComment\n0\t4\t1\n2\t3\t2\n4\t5\t1\n6\t4\t3\n8\t5\t1\n");
  const Logs logs = read_drafted({folder / "log.lvm"});
  EXPECT_THAT(logs.data.spec.names(), ElementsAre("Tank", "Heater"));
  EXPECT_EQ(logs.data.interval, 2);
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
