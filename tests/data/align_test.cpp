#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

using Align = ScratchLogs;

TEST_F(Align, JoinsOnTimeAcrossFilesJitterAndOrder) {
  write("u2.csv", "time,u\n40.1,4\n50,5\n60,6\n");
  write("u1.csv", "time,u\n10.2,1\n0,0\n20,2\n");
  const Logs logs =
      read("time,x\n0,10\n10,11\n20,12\n30,13\n40,14\n50,15\n", R"("join": "u?.csv")");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(10, 11, 12, 13, 14, 15));
  EXPECT_THAT(column_of(logs, 1), ElementsAre(0, 1, 2, 2, 4, 5));
  EXPECT_EQ(logs.data.transitions(), 4);  // None from the row at 30 s, whose action is unknown.
  EXPECT_EQ(logs.dropped.at("no_row_to_join"), 1);
}

TEST_F(Align, RefusesAJoinOfAnotherPeriod) {
  write("u.csv", "time,u\n3600,0\n3610,1\n");
  EXPECT_THAT(refusal("time,x\n0,1\n10,2\n", R"("join": "u.csv")"), HasSubstr("time zone"));
}

TEST_F(Align, ResamplingTakesAStatesLastSampleAndAveragesActions) {
  const Logs logs = read("time,x,u\n0,0,1\n0.5,5,3\n1.5,15,5\n2.5,25,7\n4,40,9\n9,90,1\n11,110,2\n",
                         R"("interval": 2)");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(0, 15, 40, 90, 110));
  EXPECT_EQ(logs.data.rows(0, 1), (0.5 * 1 + 1 * 3 + 0.5 * 5) / 2);
  EXPECT_EQ(logs.data.rows(1, 1), (0.5 * 5 + 1.5 * 7) / 2);
  EXPECT_EQ(logs.data.transitions(), 3);  // The five seconds without a row are not bridged.
  EXPECT_EQ(logs.cuts.at("gap"), 1);
  EXPECT_EQ(logs.data.interval, 2);
}

TEST_F(Align, ResamplingKeepsTheTerminalState) {
  const Logs logs = read("time,x,u,end\n0,2.8,0,0\n1,3,0,0\n2,-3,0,0\n3,-2.8,0,1\n",
                         R"("interval": 1.25, "terminal": "end",
                            "observations": {"name": "x", "angle": true})");
  EXPECT_THAT(column_of(logs, 0), Pointwise(FloatNear(1e-5F), {2.8F, 3.0F, -2.8F}));
  EXPECT_TRUE(logs.data.episodes.at(0).terminated);
}

TEST_F(Align, SparseColumnsAndSlowDisturbancesAreHeld) {
  write("weather.csv", "time,w\n0,0\n8,16\n");
  const char* text = "time,x,u\n0,0,1\n1,,1\n2,2,3\n3,,3\n4,4,5\n5,,5\n";
  const std::string keys = R"("join": "weather.csv", "disturbances": "w")";
  const Logs logs = read(text, keys + R"(, "interval": 2)");
  EXPECT_THAT(column_of(logs, 1), ElementsAre(0, 0, 0));
  EXPECT_THAT(column_of(logs, 2), ElementsAre(1, 3, 5));
  EXPECT_EQ(read(text, keys).fingerprint, logs.fingerprint);
  EXPECT_THAT(refusal(text, keys + R"(, "interval": 0.5)"), HasSubstr("invent values"));
}

// x is the time of its own sample, so a row shows which sample it took.
TEST_F(Align, AnUnevenLogGetsAnIntervalAndNoRowSeesALaterSample) {
  Rng rng(1);
  std::string text = "time,x,u\n";
  double time = 0;
  for (int row = 0; row < 2000; ++row) {
    text += fmt::format("{0},{0},1\n", time);
    time += row == 1000 ? 500 : 1 + rng.uniform(-0.9, 0.9);
  }
  for (const char* keys : {"", R"("interval": 5)"}) {
    const Logs logs = read(text, keys);
    ASSERT_EQ(logs.data.episodes.size(), 2);
    for (std::int64_t row = 0; row < logs.data.episodes[0].end; ++row) {
      const double age = logs.data.interval * static_cast<double>(row) - logs.data.rows(row, 0);
      ASSERT_TRUE(age > -1e-3 && age < 1.9) << row << ": " << age;
    }
  }
}

TEST_F(Align, FilesOfDifferentRatesGetTheSlowest) {
  const auto log = [](double step, int rows) {
    std::string text = "time,x,u\n";
    for (int row = 0; row < rows; ++row) text += fmt::format("{0},{0},1\n", row * step);
    return text;
  };
  write("slow.csv", log(1.25, 21));
  const Logs logs = read(log(1, 201), R"("files": "*.csv")");
  EXPECT_EQ(logs.data.interval, 1.25);
  EXPECT_EQ(logs.data.transitions(), 180);
  EXPECT_EQ(logs.data.rows(3, 0), 3);  // At 3.75 s, the sample of 4 s is still to come.
}

TEST_F(Align, AHoleInAPeriodicTagIsNotHeldUnlessTheConfigSaysSo) {
  std::string text = "x time,x,u time,u\n";
  const auto clock = [](int second) {
    return fmt::format("07:{:02}:{:02}", second / 60, second % 60);
  };
  for (int row = 0; row < 100; ++row) {
    const int second = 2 * row + (row < 20 ? 0 : 20);
    text += fmt::format("{},{},{}\n", clock(row), row % 7,
                        second < 100 ? fmt::format("{},{}", clock(second), row / 5) : ",");
  }
  const Logs logs = read(text);
  EXPECT_EQ(logs.data.transitions(), 79);
  EXPECT_EQ(logs.data.rows(39, 1), 3);
  EXPECT_EQ(read(text, R"("actions": {"name": "u", "hold": 30})").data.transitions(), 99);
}

TEST_F(Align, ShiftMovesAColumnWithinEachEpisode) {
  const Logs logs = read("episode,x,u\n0,1,10\n0,2,20\n0,3,30\n1,4,40\n1,5,50\n",
                         R"("actions": {"name": "u", "shift": -1})");
  EXPECT_THAT(column_of(logs, 1), ElementsAre(20, 30, 30, 50, 50));
  EXPECT_EQ(logs.data.transitions(), 3);
}

// The weather is the hour in UTC.
class Zones : public ScratchLogs {
 protected:
  Zones() {
    std::string text = "time,w\n";
    for (int hour = 0; hour < 24; ++hour) text += fmt::format("2024-01-01T{0:02}:00Z,{0}\n", hour);
    write("weather.csv", text);
  }

  static std::string at_noon(const char* zone) {
    return fmt::format("time,x,u\n2024-01-01 12:00 {0},1,2\n2024-01-01 13:00 {0},3,4\n", zone);
  }
  float hour(const char* zone, const std::string& keys = "") {
    return read(at_noon(zone), kJoin + keys).data.rows(0, 1);
  }

  static constexpr const char* kJoin = R"("join": "weather.csv", "disturbances": "w")";
};

TEST_F(Zones, ANameGivesItsOffset) {
  EXPECT_EQ(hour("JST"), 3);
  EXPECT_EQ(hour("EST"), 17);
  EXPECT_EQ(hour("CEST"), 10);
}

TEST_F(Zones, AnOpenOffsetIsRefusedUntilTheConfigNamesTheZone) {
  for (const char* zone : {"CST", "IST", "XYZ", ""}) {
    EXPECT_THAT(refusal(at_noon(zone), kJoin),
                testing::AllOf(HasSubstr(zone), HasSubstr("data.zone")));
    EXPECT_EQ(read(at_noon(zone)).data.interval, 3600);  // Alone, any offset gives the same rows.
  }
  EXPECT_EQ(hour("CST", R"(, "zone": "Asia/Shanghai")"), 4);
  EXPECT_EQ(hour("CST", R"(, "zone": "America/Chicago")"), 18);
  EXPECT_EQ(hour("", R"(, "zone": "Europe/Berlin")"), 11);
  EXPECT_EQ(hour("", R"(, "zone": "-03:00")"), 15);
  EXPECT_THAT(refusal(at_noon(""), R"("zone": "Europe/Berlim")"), HasSubstr("tz database"));
}

TEST_F(Zones, WithItsZoneALogRunsThroughBothClockChanges) {
  for (const char* text : {"time,x,u\n2024-10-27 02:00,1,0\n2024-10-27 02:30,2,0\n2024-10-27 "
                           "02:00,3,0\n2024-10-27 02:30,4,0\n",
                           "time,x,u\n2024-03-31 01:00,1,0\n2024-03-31 01:30,2,0\n2024-03-31 "
                           "03:00,3,0\n2024-03-31 03:30,4,0\n"}) {
    EXPECT_EQ(read(text, R"("zone": "Europe/Berlin")").data.transitions(), 3) << text;
  }
}

TEST_F(Zones, ADateAndAClockMakeOneTime) {
  write("days.csv",
        "Date,Time,w\n2023-12-31,12:00,1\n2023-12-31,13:00,2\n2024-01-01,12:00,3\n2024-01-01,13:00,"
        "4\n");
  for (const char* time : {"null", R"("Time")", R"(["Date", "Time"])"}) {
    const Logs logs =
        read("Date,Time,x,u\n2024-01-01,12:00,1,2\n2024-01-01,13:00,3,4\n",
             fmt::format(R"("join": "days.csv", "disturbances": "w", "time": {})", time));
    EXPECT_THAT(column_of(logs, 1), ElementsAre(3, 4)) << time;
  }
}

}  // namespace
}  // namespace inlier
