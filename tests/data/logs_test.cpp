#include "inlier/core/files.hpp"
#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pair;
using testing::Pointwise;

std::vector<std::int64_t> lengths(const Logs& logs) {
  std::vector<std::int64_t> result;
  result.reserve(logs.data.episodes.size());
  for (const Episode& episode : logs.data.episodes) result.push_back(episode.end - episode.begin);
  return result;
}

using ReadLogs = ScratchLogs;

TEST(RealLogs, HeaterRunsAreCutAtTheirThreeGaps) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << kRealLogs << " is absent";
  const Logs logs = read_with(
      R"({"files": "tclab_runs/*.csv", "time": "Time", "observations": "T1", "actions": "Q1"})",
      kRealLogs);
  EXPECT_EQ(describe_data(logs).dump(),
            R"({"rows":7205,"episodes":11,"transitions":7194,"terminated":0,"interval":1.0,)"
            R"("dropped":{},"cuts":{"gap":3}})");
}

TEST(RealLogs, StoreFilesJoinOnTimeEitherWayRound) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << kRealLogs << " is absent";
  const auto joined = [](const char* files, const char* join) {
    return read_with(fmt::format(R"({{"files": "store_{}.csv", "join": "store_{}.csv",
        "observations": ["Tfre", "Tref", "Trtu"], "disturbances": "weaTDryBul",
        "actions": ["uFreCool", "uRef", "uCool"]}})",
                                 files, join),
                     kRealLogs);
  };
  const Logs logs = joined("temperatures", "controls");
  EXPECT_EQ(logs.data.rows.rows(), 1440);
  EXPECT_EQ(logs.data.transitions(), 1438);
  EXPECT_EQ(logs.data.interval, 300);
  EXPECT_EQ(logs.fingerprint, joined("controls", "temperatures").fingerprint);
}

TEST_F(ReadLogs, EpisodesEndAtFilesLabelsGapsStepsBackAndTerminals) {
  write("more.csv", "t,run,done,x,u\n13,b,0,9,0\n14,b,0,10,1\n");
  const Logs logs = read(
      "t,run,done,x,u\n0,a,,0,0\n1.1,a,false,1,1\n1.9,b,0,2,0\n3,b,0,3,0\n5,b,0,4,0\n6,b,TRUE,5,0\n"
      "7,b,0,6,0\n8,b,0,7,0\n2,b,0,8,0\n",
      R"("files": ["*.csv", "log.csv"], "time": "t", "episode": "run", "terminal": "done")");
  EXPECT_THAT(lengths(logs), ElementsAre(2, 2, 2, 2, 1, 2));
  for (int i = 0; i < 6; ++i) EXPECT_EQ(logs.data.episodes[i].terminated, i == 2);
  EXPECT_THAT(logs.cuts, ElementsAre(Pair("gap", 1), Pair("step_back", 1)));
}

TEST_F(ReadLogs, CountsEveryDroppedRowByReason) {
  const Logs logs = read(
      "time,x,u\n0,0,0\n1,1,1\n1,1,1\n2,2,0\n2,7,0\n3,Bad,1\n4,4,0\n5,5\n6,6,0\n7,7,1\n?,8,0\n"
      "9,9,0\n10,inf,0\nTotal,50,3\n");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(0, 1, 2, 4, 6, 7, 9));
  EXPECT_THAT(lengths(logs), ElementsAre(3, 1, 2, 1));
  EXPECT_THAT(logs.dropped, ElementsAre(Pair("duplicate", 1), Pair("missing_value", 2),
                                        Pair("repeated_time", 1), Pair("summary_row", 1),
                                        Pair("unreadable_time", 1), Pair("wrong_cell_count", 1)));
  EXPECT_THAT(logs.notes, Contains(AllOf(HasSubstr("'x'"), HasSubstr("'Bad' in row 6"))));
}

TEST_F(ReadLogs, NoTransitionSkipsARowWithARepeatedTime) {
  EXPECT_THAT(lengths(read("time,x,u\n1,1,0\n2,2,0\n2,3,0\n3,4,0\n4,5,0\n")), ElementsAre(2, 2));
}

TEST_F(ReadLogs, ARowWithoutItsActionOrRewardIsOnlyANextState) {
  const Logs logs = read("x,u,r\n0,1,5\n1,,6\n2,,7\n3,3,8\n4,5,\n5,7,9\n", "", "r");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(0, 1, 3, 4, 5));
  EXPECT_THAT(lengths(logs), ElementsAre(2, 2, 1));
  EXPECT_EQ(logs.data.rewards[2], 8);
  EXPECT_TRUE(logs.data.rows.allFinite() && logs.data.rewards.allFinite());
  EXPECT_EQ(describe_columns(logs)["u"]["mean"], 4);
}

TEST_F(ReadLogs, StatisticsAreTakenInFloat64) {
  const std::string text = "x,u\n1000000000,5\n1000000001,5\n1000000002,5\n";
  const Logs logs = read(text);
  EXPECT_EQ(logs.data.spec.observations[0].mean, 1e9 + 1);
  EXPECT_NEAR(1 / logs.data.spec.observations[0].deviation, 1.224745, 1e-6);
  EXPECT_EQ(logs.data.spec.actions[0].deviation, 1);
  EXPECT_THAT(logs.notes, Contains(HasSubstr("u is constant")));
  EXPECT_THAT(column_of(read(text, R"("observations": {"name": "x", "offset": 1e9})"), 0),
              ElementsAre(0, 1, 2));
}

TEST_F(ReadLogs, WrapsAnglesAndNarrowsBounds) {
  const Logs logs = read("x,u\n-7,-1\n4,3\n", R"("observations": {"name": "x", "angle": true},
                                                 "actions": {"name": "u", "min": -2, "max": 2})");
  EXPECT_THAT(column_of(logs, 0), Pointwise(FloatNear(1e-6F), {-0.716815F, -2.283185F}));
  EXPECT_EQ(logs.data.spec.actions[0].low, -1);
  EXPECT_EQ(logs.data.spec.actions[0].high, 2);
  EXPECT_EQ(describe_columns(logs)["u"]["max"], 3);
  EXPECT_THAT(logs.notes, Contains(HasSubstr("keeps to the logged range")));
}

TEST_F(ReadLogs, AUnitIsTheConfigsOrElseTheHeaders) {
  const auto unit = [&](const std::string& header, const std::string& more = "") {
    const Logs logs = read(header + ",u\n1,2\n3,4\n",
                           R"("observations": {"name": "x", "column": 1)" + more + "}");
    EXPECT_EQ(logs.fingerprint, read("x,u\n1,2\n3,4\n").fingerprint);
    return logs.data.spec.observations[0].unit;
  };
  EXPECT_EQ(unit("T (°C)"), "°C");
  EXPECT_EQ(unit("Zone:T [degC](Hourly)"), "degC");
  EXPECT_EQ(unit("T (°C)", R"(, "unit": "K")"), "K");
  EXPECT_EQ(unit("x[0]"), "");
  EXPECT_EQ(unit("T (\xB0 C)"), "");
}

TEST_F(ReadLogs, ValidIsInTheLogsOwnUnits) {
  const Logs logs = read("x,u\n100,0\n101,1\n2,0\n110,1\n111,0\n",
                         R"("observations": {"name": "x", "offset": 100, "valid": [100, 110]})");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(0, 1, 10));
}

TEST_F(ReadLogs, WhereKeepsRowsByWordsAndNumbers) {
  const char* text =
      "x,u,LOOP.MODE,Feed (t/h),pump\n1,0,AUTO,5,on\n2,0,auto,5,on\n3,0,MAN,5,on\n4,0,OFF,0,off\n"
      "5,0,AUTO,0,on\n6,0,AUTO,7,on\n7,0,,7,on\n";
  const auto kept = [&](const char* where) {
    return column_of(read(text, "\"where\": " + Json(where).dump()), 0);
  };
  EXPECT_THAT(kept(R"(LOOP.MODE == "AUTO")"), ElementsAre(1, 2, 5, 6));
  EXPECT_THAT(kept("'OFF' != LOOP_MODE and Feed > 1e-1"), ElementsAre(1, 2, 3, 6));
  EXPECT_THAT(kept("pump && (abs(x - 2) <= 1 || `Feed (t/h)` == 7)"), ElementsAre(1, 2, 3, 6, 7));
  EXPECT_THAT(read(text, R"("where": "x != 3")").dropped, ElementsAre(Pair("where", 1)));
  EXPECT_EQ(read(text, R"("where": "x != 3")").data.transitions(), 4);
}

TEST_F(ReadLogs, TwoStarsMatchAnyDepthOfFolders) {
  std::filesystem::create_directories(folder / "logs/2024/01");
  write("logs/a.csv", "x,u\n3,0\n4,0\n");
  write("logs/2024/01/b.csv", "x,u\n1,0\n2,0\n");
  EXPECT_THAT(column_of(read("", R"("files": "logs/**/*.csv")"), 0), ElementsAre(1, 2, 3, 4));
}

TEST_F(ReadLogs, AFileThatLacksOneOfTheOthersColumnsIsRefused) {
  write("more.csv", "time,y,u\n2,1,0\n3,2,0\n");
  EXPECT_THAT(refusal("time,x,u\n0,1,0\n1,2,0\n", R"("files": "*.csv")"),
              HasSubstr("more.csv: no column 'x'"));
}

TEST_F(ReadLogs, TheLastRowsAreGivenAsTheyStand) {
  write("log.csv", "time,x,u,mode\n0,1,5,A\n9,2,5,A\n10,Bad,6,M\n11,4,7,M\n12,5,Bad,M\n");
  const auto options = parse_options<DataOptions>(
      parse_json(
          R"({"files": "log.csv", "observations": "x", "actions": "u", "where": "mode == 'A'"})",
          "config"),
      "data");
  const LastRows last = read_last_rows(options, folder, 10);
  const Matrix shown = last.rows.array().isNaN().select(-1, last.rows);
  EXPECT_EQ(shown, (Matrix(4, 2) << 2, 5, -1, 6, 4, 7, 5, -1).finished());
  EXPECT_EQ(last.interval, 1);
  EXPECT_EQ(read_last_rows(options, folder, 1).rows.rows(), 1);
}

TEST_F(ReadLogs, FingerprintFollowsTheDataAlone) {
  const auto print = [&](const char* text) { return read(text).fingerprint; };
  const auto usual = print("episode,x,u\n0,1,2\n0,3,4\n0,5,6\n");
  EXPECT_EQ(usual, print("u;X\n2;1\n4;3\n6;5,0"));
  EXPECT_NE(usual, print("episode,x,u\n0,1,2\n0,3,4\n1,5,6\n"));
  EXPECT_NE(usual, print("episode,x,u\n0,3,2\n0,1,4\n0,5,6\n"));
}

TEST_F(ReadLogs, WrittenFloatsReadBackExactly) {
  Dataset data{.spec = {.observations = {{.name = "x"}}, .actions = {{.name = "u"}}},
               .rows = Matrix(40'000, 2),
               .episodes = {{0, 1}, {1, 30'000}, {30'000, 40'000}}};
  Rng rng(1);
  for (float& value : data.rows.reshaped()) {
    value = static_cast<float>(rng.normal() * std::pow(10, rng.uniform(-20, 20)));
  }
  write("out.csv", to_csv(data));
  const Logs logs = read("", R"("files": "out.csv")");
  EXPECT_TRUE(logs.data.rows == data.rows);
  EXPECT_THAT(lengths(logs), ElementsAre(1, 29'999, 10'000));
}

TEST_F(ReadLogs, ResolvedKeysAreAValidConfig) {
  const auto resolved = [](const Json& given, const Json& before) {
    auto options = parse_options<DataOptions>(before, "data");
    Keys keys(given, "data");
    options.keys(keys);
    keys.finish();
    return keys.resolved();
  };
  const Json given = parse_json(R"({"files": "a.csv", "time": [1, "clock"], "observations": ["x"],
      "actions": [{"name": "u", "column": 2, "max": 1, "file": "b.csv", "values": {"on": 2.5},
                   "shift": -1, "hold": 60}]})",
                                "config");
  EXPECT_EQ(resolved(resolved(given, {}), {}), resolved(given, {}));
  EXPECT_EQ(resolved({}, given)["actions"], given["actions"]);
}

TEST_F(ReadLogs, RefusalsNameTheCause) {
  const std::string log = "x,u,note\n1,2,a\n3,4,b\n";
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"~("observations": "Temperature 1 (degC)")~", R"("name": "Temperature_1", "column")"},
           {R"("observations": ["x", "u"])", "'u' is given twice"},
           {R"("observations": ["x", "next_x"])", "following row's 'x'"},
           {R"("observations": "notes")", "Did you mean 'note'?"},
           {R"("observations": "note")", "'a' in row 1"},
           {R"("observations": [])", "data.observations"},
           {R"("actions": {"name": "u", "min": 2, "max": -2})", "below its max"},
           {R"("actions": {"name": "u", "min": 10})", "logged from 2 to 4"},
           {R"("actions": {"name": "u", "mx": 1})", "data.actions[0].mx"},
           {R"("actions": {"name": "u", "column": 4})", "the file has 3"},
           {R"("files": "absent*.csv")", "no file matches"},
           {R"("time": "note")", "Write times as"},
           {R"("episode": "note")", "too few rows"},
           {R"("actions": {"name": "u", "column": "x"})", "as both x and u"},
           {R"("actions": {"name": "u", "file": "other.csv"})", "no file matches 'other.csv'"},
           {R"("actions": {"name": "u", "values": {"on": "1"}})", "each word a number"},
           {R"("where": "1 < x < 3")", "a < x && x < b"},
           {R"("where": "x = 1")", "'=='"},
           {R"("where": "notes == 'a'")", "Did you mean 'note'?"},
           {R"("where": "note == 'c'")", "'c' is nowhere"},
           {R"("interval": 2)", "data.time"}}) {
    EXPECT_THAT(refusal(log, keys), HasSubstr(cause)) << keys;
  }
}

}  // namespace
}  // namespace inlier
