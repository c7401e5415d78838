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

TEST_F(Align, ResamplingInterpolatesStatesAndAveragesActions) {
  const Logs logs = read("time,x,u\n0,0,1\n0.5,5,3\n1.5,15,5\n2.5,25,7\n4,40,9\n9,90,1\n11,110,2\n",
                         R"("interval": 2)");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(0, 20, 40, 90, 110));
  EXPECT_EQ(logs.data.rows(0, 1), (0.5 * 1 + 1 * 3 + 0.5 * 5) / 2);
  EXPECT_EQ(logs.data.rows(1, 1), (0.5 * 5 + 1.5 * 7) / 2);
  EXPECT_EQ(logs.data.transitions(), 3);  // The five seconds without a row are not bridged.
  EXPECT_EQ(logs.cuts.at("gap"), 1);
  EXPECT_EQ(logs.data.interval, 2);
}

TEST_F(Align, ResamplingTurnsAnAngleTheShortWayAndKeepsTheTerminalState) {
  const Logs logs = read("time,x,u,end\n0,2.8,0,0\n1,3,0,0\n2,-3,0,0\n3,-2.8,0,1\n",
                         R"("interval": 1.25, "terminal": "end",
                            "observations": {"name": "x", "angle": true})");
  EXPECT_THAT(column_of(logs, 0), Pointwise(FloatNear(1e-5F), {2.9F, -3.070796F, -2.8F}));
  EXPECT_TRUE(logs.data.episodes.at(0).terminated);
}

TEST_F(Align, ResamplingBridgesSparseColumnsAndSlowDisturbances) {
  write("weather.csv", "time,w\n0,0\n8,16\n");
  const char* text = "time,x,u\n0,0,1\n1,,1\n2,2,3\n3,,3\n4,4,5\n5,,5\n";
  const std::string keys = R"("join": "weather.csv", "disturbances": "w")";
  const Logs logs = read(text, keys + R"(, "interval": 2)");
  EXPECT_THAT(column_of(logs, 1), ElementsAre(0, 4, 8));
  EXPECT_THAT(column_of(logs, 2), ElementsAre(1, 3, 5));
  EXPECT_THAT(refusal(text, keys), HasSubstr("set data.interval"));
  EXPECT_THAT(refusal(text, keys + R"(, "interval": 0.5)"), HasSubstr("invent values"));
}

// The interval that the last note names.
std::string suggested(const Logs& logs) {
  const std::string& note = logs.notes.back();
  EXPECT_THAT(note, HasSubstr("set data.interval to "));
  const std::size_t begin = note.rfind(' ') + 1;
  return note.substr(begin, note.size() - begin - 1);
}

TEST_F(Align, AnUnevenLogIsToldAnIntervalThatMendsIt) {
  for (const double unevenness : {0.4, 0.9}) {
    Rng rng(1);
    std::string text = "time,x,u\n";
    double time = 0;
    for (int row = 0; row < 2000; ++row) {
      text += fmt::format("{},{},1\n", time, 3 * time);
      time += row == 1000 ? 500 : 1 + rng.uniform(-unevenness, unevenness);
    }
    const Logs logs = read(text, "\"interval\": " + suggested(read(text)));
    ASSERT_EQ(logs.data.episodes.size(), 2) << unevenness;
    for (std::int64_t row = 0; row < logs.data.episodes[0].end; ++row) {
      ASSERT_NEAR(logs.data.rows(row, 0), 3 * logs.data.interval * static_cast<double>(row), 1e-3);
    }
  }
}

TEST_F(Align, FilesOfDifferentRatesNeedAnInterval) {
  const auto log = [](double step, int rows) {
    std::string text = "time,x,u\n";
    for (int row = 0; row < rows; ++row) text += fmt::format("{0},{0},1\n", row * step);
    return text;
  };
  write("slow.csv", log(1.25, 21));
  EXPECT_THAT(refusal(log(1, 201), R"("files": "*.csv")"),
              HasSubstr("slow.csv: its rows are 1.25"));
  EXPECT_EQ(read(log(1, 201), R"("files": "*.csv", "interval": 1.25)").data.transitions(), 180);
}

}  // namespace
}  // namespace inlier
