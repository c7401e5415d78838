#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

using Spellings = ScratchLogs;

TEST_F(Spellings, EveryLayoutGivesTheSameRows) {
  for (const char* text : {
           "x,u\n1234.5,-0.5\n2,1\n3.25,0\n",
           "\xEF\xBB\xBFx,u\r\n1234.5,-0.5\r\n2,1\r\n3.25,0",
           "x,u\r1234.5,-0.5\r2,1\r3.25,0\r",
           "x,u\r\r\n1234.5,-0.5\r\r\n2,1\r\r\n3.25,0\r\r\n",
           "x,u\n\n1234.5,-0.5\n   \n,\n2,1\n# paused\n3.25,0\n,\n\n",
           "U ; X\n-0,5;1234,5\n1;2\n0;3,25\n",
           "x;u\n1.234,5;-0,5\n2;1\n3,25;0\n",
           "x;u\n1\u00a0234,5;\u22120,5\n2;1\n3,25;0\n",
           "x;u\n1234.5;0.5-\n2;+1\n3.25;0\n",
           "x,u\n\"1,234.5\",(0.5)\n2,1\n3.25,0\n",
           "x,u\n\"1234,5\",\"-0,5\"\n2,1\n\"3,25\",0\n",
           "x\tu\n1.2345E+03\t-5e-1\n2\t1\n3.25\t0\n",
           "x,u\n\uff11\uff12\uff13\uff14\uff0e\uff15,-0.5\n2,1\n3.25,0\n",
           "x|u\n1234.5|-.5\n2.|1\n3.25|0\n",
           "# x u\n  1234.5   -0.5\n     2 \t    1\n  3.25      0  \n",
           "Room (C)   x   u\n1 1234.5 -0.5\n1 2 1\n1 3.25 0\n",
           "\"x\", \"u\"\n\"1234.5\", \"-0.5\"\n\"2\", \"1\"\n\"3.25\", \"0\"\n",
           "#x,u,\n1234.5,-0.5,\n2,1\n3.25,0,\n",
           "x,u\n1234.5,-0.5,\n2,1,\n3.25,0,\n",
           "x,u\n1234.5,-0.5\n2,1,,\n3.25,0\n",
           "sep=;\nx;u\n1234.5;-0.5\n2;1\n3.25;0\n",
           "Boiler 2, week 7\nExported,2024-03-01\nRate,10\n\nx,u\nK,%\n1234.5,-0.5\n2,1\n3.25,0\n",
           "Plant,,Drive\nx,mode,u\nK,,1\n1234.5,,-0.5\n2,,1\n3.25,,0\n",
           "```csv\nx,u\n1234.5,-0.5\n2,1\n3.25,0\n```\n",
           "x,\"a\n\"\"b\"\"\",u\n1234.5,\"one,\ntwo\",-0.5\n2,a;b c,1\n3.25,\xE9,0\n",
           "day,x,u\n1,1234.5,-0.5\n2,2,1\n3,3.25,0\nTotal,1239.75,0.5\n",
           "time,x,u\n2,3.25,0\n1,2,1\n0,1234.5,-0.5\n",
           "x,u\n1234.5,'-0.5\n2,'+1\n3.25,0\n",
           "x,u\n1234.5 °C,-0.5%\n2 °C,1%\n3.25\u00a0°C,0%\n",
           ("Rig\t\nSamples\t1\t1\t\n***End***\t\t\t\nX_Value\tx\tu\tComment\n"
            "0\t1234.5\t-0.5\tnew\n1\t2\t1\n2\t3.25\t0\n"),
           "time x u\n1/2/24 7:00 1234.5 -0.5\n1/2/24 7:01 2 1\n1/2/24 7:02 3.25 0\n",
       }) {
    SCOPED_TRACE(text);
    const Logs logs = read(text);
    EXPECT_THAT(column_of(logs, 0), ElementsAre(1234.5, 2, 3.25));
    EXPECT_THAT(column_of(logs, 1), ElementsAre(-0.5, 1, 0));
    EXPECT_EQ(logs.data.transitions(), 2);
  }
}

TEST_F(Spellings, ColumnsGoByNumberWithOrWithoutAHeader) {
  for (const char* text :
       {"1,2\n3,4\n", "\ufeff1 2\n3 4\n", "# made by rig 7\n1,2\n3,4\n", "a,a\n1,2\n3,4\n"}) {
    const Logs logs = read(text, R"("observations": {"name": "x", "column": 2},
                                    "actions": {"name": "u", "column": 1})");
    EXPECT_THAT(column_of(logs, 0), ElementsAre(2, 4)) << text;
  }
}

TEST_F(Spellings, OtherCellsSettleADoubtfulMark) {
  const auto x = [&](const char* text, const char* keys = "") {
    return column_of(read(text, keys), 0);
  };
  EXPECT_THAT(x("x;u\n1,125;1\n0,500;2\n"), ElementsAre(1.125, 0.5));
  EXPECT_THAT(x("x;u\n1,125;1.5\n2;2\n"), ElementsAre(1125, 2));
  EXPECT_THAT(x("x;u\n1.125;1,5\n2;2\n"), ElementsAre(1125, 2));
  EXPECT_THAT(x("x;u\n1.125;1\n2;2\n"), ElementsAre(1.125, 2));
  EXPECT_THAT(x("x;u\n1,125;1\n2;2\n", R"("decimal": ",")"), ElementsAre(1.125, 2));
  EXPECT_THAT(refusal("x;u\n1,125;1\n2;2\n"), HasSubstr("row 1: the comma in '1,125'"));
}

TEST_F(Spellings, ALabelIsTheSameWithEitherKindOfSpace) {
  const Logs logs = read("episode,x,u\nrun A,1,2\nrun\u00a0A,2,3\nrun B,3,4\nrun B,4,5\n");
  EXPECT_EQ(logs.data.episodes.size(), 2);
}

TEST_F(Spellings, OffIsZeroOnlyForASwitch) {
  const Logs logs = read("x,u\n5,ON\n6,off\nOff,on\n7,True\n");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(5, 6, 7));
  EXPECT_THAT(column_of(logs, 1), ElementsAre(1, 0, 1));
}

TEST_F(Spellings, WordsAreOppositesOrWhatTheConfigSays) {
  EXPECT_THAT(
      column_of(read("x,u\n1,Running\n2,STOPPED.\n3,Ｏｐｅｎ\n4,closed\n5,AUTO\n6,MAN\n"), 1),
      ElementsAre(1, 0, 1, 0, 1, 0));
  const char* text = "x,u\n1,Lead\n2,idle\n3,Lag\n";
  EXPECT_THAT(refusal(text), HasSubstr(R"(numbers in "values")"));
  EXPECT_THAT(
      column_of(
          read(text, R"("actions": {"name": "u", "values": {"Lead": 1, "Lag": 0.5, "Idle": 0}})"),
          1),
      ElementsAre(1, 0, 0.5));
}

TEST_F(Spellings, MixedUnitsAreConvertedToTheOneThatIsGiven) {
  const Logs logs =
      read("x,u\n1 m,500 W\n2 m,1.5 kW\n", R"("actions": {"name": "u", "unit": "kW"})");
  EXPECT_THAT(column_of(logs, 1), ElementsAre(0.5, 1.5));
  EXPECT_EQ(logs.data.spec.observations[0].unit, "m");
  EXPECT_THAT(column_of(read("x,u\n1,1\n2,0\n3rd,1\n4,0\n"), 0), ElementsAre(1, 2, 4));
}

TEST_F(Spellings, ARowThatIsCommentedOutIsLeftOutAndEndsTheEpisode) {
  const Logs logs = read("n,x,u\n0,1,0\n1,2,0\n# 2,9999,0\n#N/A,4,0\n# a, b, c\n4,5,0\n");
  EXPECT_THAT(column_of(logs, 0), ElementsAre(1, 2, 4, 5));
  EXPECT_EQ(logs.data.transitions(), 2);
  EXPECT_EQ(logs.dropped.at("commented_row"), 1);
  EXPECT_EQ(read("batch,x,u\n#1,1,0\n#1,2,0\n").data.transitions(), 1);
}

TEST_F(Spellings, AnotherEncodingIsReadOnceItIsNamed) {
  const std::string keys = R"~("observations": {"name": "x", "column": "x (°C)"}, "encoding": )~";
  const std::string text =
      "x (\xB0"
      "C),u\n1,2\n3,4\n";
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  for (const Logs& logs :
       {read(text, keys + R"("windows-1252")"), read(wide, keys + R"("utf-16")")}) {
    EXPECT_THAT(column_of(logs, 0), ElementsAre(1, 3));
    EXPECT_EQ(logs.data.spec.observations[0].unit, "°C");
  }
  EXPECT_THAT(refusal(text, keys + R"("ascii")"), HasSubstr("byte 4 is not ascii"));
  EXPECT_THAT(refusal(text, keys + R"("klingon")"), HasSubstr("'klingon' is unknown"));
}

TEST_F(Spellings, EveryTimeIsAMinuteAfterTheLast) {
  for (const auto& [a, b, c] : std::vector<std::array<const char*, 3>>{
           {"2024-02-29T23:59:00Z", "2024-03-01", "2024-03-01 00:01:00.000"},
           {"31/01/2024 23:59", "01/02/2024 00:00", "01/02/2024 00:01"},
           {"1/31/2024 11:59:00 PM", "2/1/2024 12:00:00 AM", "2/1/2024 12:01:00 AM"},
           {"01.02.24 23:59:00,0", "02.02.24 00:00:00,0", "02.02.24 00:01:00,0"},
           {"02/01/2024 23:59", "02/02/2024 00:00", "02/02/2024 00:01"},
           {"2023/12/31 23:59", "2024/01/01 00:00", "2024/01/01 00:01"},
           {"31 Jan 2024 23:59", "01-Feb-24 00:00", "February 1st, 2024 00:01"},
           {"Wed Jan 31 23:59:00 2024", "Thu Feb  1 00:00:00 2024",
            "Thu, 01 Feb 2024 00:01:00 GMT"},
           {"20240131235900", "20240201000000", "20240201T000100Z"},
           {"2024-10-27 02:59+02:00", "2024-10-27 02:00+0100", "2024-10-26 20:01-05"},
           {"2024-03-31 01:59 CET", "2024-03-31 03:00 CEST", "2024-03-31 01:01 UTC"},
           {" 01/31  23:59:00", " 01/31  24:00:00", " 02/01  00:01:00"},
           {"23:59:00", "00:00:00", "0:01"},
           {"0 days 23:59:00", "1 days 00:00:00", "1 days 00:01:00"},
           {"1709276400000", "1709276460000", "1709276520000"},
           {"45352.29166667", "45352.29236111", "45352.29305556"}}) {
    const Logs logs =
        read(fmt::format("t;x;u\n{};1;2\n{};3;4\n{};5;6\n", a, b, c), R"("time": "t")");
    EXPECT_EQ(logs.data.transitions(), 2) << a;
    EXPECT_EQ(logs.data.interval, 60) << a;
  }
  EXPECT_EQ(read("Time [ms],x,u\n0,1,2\n50,3,4\n").data.interval, 0.05);
  EXPECT_EQ(read("Time (hrs),x,u\n0,1,2\n0.1,3,4\n").data.interval, 360);
  EXPECT_EQ(read(",x,u\n2024-01-01 07:00,1,2\n2024-01-01 07:05,3,4\n").data.interval, 300);
}

TEST_F(Spellings, AClockChangeWithoutAZoneEndsTheEpisode) {
  const Logs logs = read(
      "time,x,u\n2024-10-27 02:30,1,0\n2024-10-27 02:45,2,0\n2024-10-27 02:00,3,0\n"
      "2024-10-27 02:15,4,0\n");
  EXPECT_EQ(logs.data.transitions(), 2);
  EXPECT_EQ(logs.cuts.at("step_back"), 1);
}

TEST_F(Spellings, CoarseTimesAreRefusedIfNamedAndIgnoredIfFound) {
  const char* text = "time,x,u\n7:00,1,0\n7:00,2,0\n7:00,3,0\n7:01,4,0\n7:01,5,0\n";
  EXPECT_THAT(refusal(text, R"("time": "time")"), HasSubstr("repeat the time"));
  EXPECT_EQ(read(text).data.transitions(), 4);
  EXPECT_THAT(read(text).notes, Contains(HasSubstr("evenly spaced")));
}

TEST_F(Spellings, BrokenFilesAreRefusedWithTheCause) {
  using namespace std::string_literals;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"x,u\n", "no rows"},
           {"x,u,Heater 1 (%)\n", "no rows"},
           {"x\0,\0u\0"s, "data.encoding"},
           {"\xB0x,u\n1,2\n3,4\n", "data.encoding"},
           {"MATLAB 5.0 MAT-file, Platform", "a MATLAB file"},
           {"\x1f\x8b\x08", "a gzip archive"},
           {"x,u\n1,900 W\n2,1.5 kW\n", "both 'W' and 'kW'"},
           {"PK\3\4", "workbook"},
           {"x,u\n1,5,2,5\n3,5,4,5\n", "header has 2 names, but the rows have 4"},
           {"x,u,x\n1,2,3\n4,5,6\n", "columns 1 and 3"},
           {"1,2\n3,4\n", "no header"},
           {"x,u\n1,2\n3,4\n5,\"6\n7,8\n9,9\n", "row 3: a quote opens"},
           {"x,u\n1,\n2,\n", "no number in 2 of 2 rows"}}) {
    EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  }
}

TEST_F(Spellings, LimitsHoldExactly) {
  const auto with_columns = [](int count) {
    const std::string padding(count - 2, ',');
    return fmt::format("x,u{0}\n1,2{0}\n3,4{0}\n", padding);
  };
  EXPECT_EQ(read(with_columns(20'000)).data.transitions(), 1);
  EXPECT_THAT(refusal(with_columns(20'001)), HasSubstr("20001 columns is past the limit of 20000"));
  const auto with_line = [](std::size_t bytes) {
    return "x,u,note\n1,2,a\n3,4," + std::string(bytes - 4, 'a') + "\n5,6,b\n";
  };
  EXPECT_EQ(read(with_line(16 << 20)).data.transitions(), 2);
  EXPECT_THAT(refusal(with_line((16 << 20) + 1)), HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(refusal("", "\"actions\": " + Json(std::vector<std::string>(257, "u")).dump()),
              HasSubstr("257 columns is past the limit of 256"));
}

TEST_F(Spellings, AFilePastTheSizeLimitIsRefusedUnread) {
  write("huge.csv", "x,u\n1,2\n3,4\n");
  std::filesystem::resize_file(folder / "huge.csv", (std::uintmax_t{64} << 30) + 1);  // Sparse.
  EXPECT_THAT(refusal("", R"("files": "huge.csv")"), HasSubstr("past the limit of 68719476736"));
}

TEST_F(Spellings, TooManyRowsAreRefusedFromTheFirstFew) {
  std::string rows = "x,u\n";
  while (rows.size() < (2 << 20)) rows += "1.5,2.5\n";
  write("long.csv", rows);
  std::filesystem::resize_file(folder / "long.csv", std::uintmax_t{8} << 30);
  EXPECT_THAT(refusal("", R"("files": "long.csv")"),
              HasSubstr("rows is past the limit of 500000000"));
}

// Long enough to cross the reader's blocks, with faults at random places.
TEST_F(Spellings, ARandomlySpoiledLogKeepsExactlyItsSoundRows) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Rng rng(seed);
    const char* mark = std::array{",", ";", "\t", "  "}.at(seed % 4);
    const char* end = seed < 4 ? "\n" : "\r\n";
    std::string text = fmt::format("x{}u{}", mark, end);
    std::vector<float> kept;
    std::int64_t transitions = 0;
    for (int row = 1; row < 60'000; ++row) {
      const std::int64_t fault = rng.index(300);
      if (fault == 0) text += end;
      text += fault == 1   ? fmt::format("{}{}", row, end)
              : fault == 2 ? fmt::format("Bad{}1{}", mark, end)
                           : fmt::format("{}{}1{}", row, mark, end);
      if (fault == 1 || fault == 2) continue;
      if (!kept.empty() && kept.back() == static_cast<float>(row - 1)) ++transitions;
      kept.push_back(static_cast<float>(row));
    }
    const Logs logs = read(text);
    EXPECT_TRUE(column_of(logs, 0) == kept) << seed;
    EXPECT_EQ(logs.data.transitions(), transitions) << seed;
  }
}

}  // namespace
}  // namespace inlier
