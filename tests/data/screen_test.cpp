#include <algorithm>
#include <functional>

#include "scratch_logs.hpp"

namespace inlier {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr int kRows = 3000;
constexpr std::uint64_t kSeeds = 5;

struct Row {
  double x;
  double y;
  double u;
};
using Rows = std::vector<Row>;

// x is a tank's temperature under random steps of u, and y a pressure.
Rows tank(std::uint64_t seed, double noise = 0.05) {
  Rng rng(seed);
  Rows rows;
  double x = 45;
  double u = 50;
  for (int row = 0; row < kRows; ++row) {
    if (rng.uniform() < 0.05) u = rng.uniform(0, 100);
    rows.push_back({x + noise * rng.normal(), 3 + std::sin(row / 50.0) + noise * rng.normal(), u});
    x += 0.05 * (20 + u / 2 - x);
  }
  return rows;
}

class Screen : public ScratchLogs {
 protected:
  static std::string text_of(const Rows& rows) {
    std::string text = "x,y,u\n";
    for (const Row& row : rows) text += fmt::format("{:.3f},{:.3f},{:.1f}\n", row.x, row.y, row.u);
    return text;
  }

  Logs screened(const Rows& rows, const std::string& keys = R"("observations": ["x", "y"])") {
    return read(text_of(rows), keys);
  }
};

TEST_F(Screen, SentinelsGoAtAnyShare) {
  for (const double code : {-9999.0, 32767.0, 1e30, -127.0, 850.0}) {
    for (const double share : {0.001, 0.02, 0.25, 0.6}) {
      Rows rows = tank(1);
      Rng rng(2);
      std::int64_t spoiled = 0;
      for (int begin = 0; begin < kRows; begin += 5) {
        if (begin > 0 && rng.uniform() >= share) continue;
        for (int row = begin; row < begin + 5; ++row, ++spoiled) rows[row].y = code;
      }
      const Logs logs = screened(rows);
      EXPECT_THAT(logs.dropped, ElementsAre(Pair("sentinel", spoiled))) << code << ' ' << share;
      EXPECT_THAT(logs.notes,
                  Contains(AllOf(HasSubstr("'y'"), HasSubstr(fmt::format("{} values", spoiled)),
                                 HasSubstr("row 1."))));
    }
  }
}

TEST_F(Screen, DropOutsAndFullScaleSpikesGo) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Rows rows = tank(seed);
    for (const int row : {100, 700, 701, 2999}) rows[row].x = 0;
    for (int row = 1500; row < 1540; ++row) rows[row] = {0, 0, 0};
    for (const int row : {300, 900, 2000}) rows[row].x = 80;
    rows[2500].y = 17.3;
    const Logs logs = screened(rows);
    EXPECT_THAT(logs.dropped, ElementsAre(Pair("drop_out", 44), Pair("spike", 4))) << seed;
    EXPECT_THAT(logs.notes,
                Contains(HasSubstr("3 values left out as a spike, the first being 80 in row 301")));
  }
}

TEST_F(Screen, FrozenStretchesGoWhetherOrNotTheActionFreezesToo) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Rows rows = tank(seed);
    for (int row = 401; row < 650; ++row) rows[row].x = rows[400].x;
    for (int row = 2001; row < 2050; ++row) rows[row] = rows[2000];
    EXPECT_THAT(screened(rows).dropped, ElementsAre(Pair("frozen", 249 + 49))) << seed;
  }
}

TEST_F(Screen, AFrozenStretchGoesThoughSpikesCutItUp) {
  Rows rows = tank(1);
  for (int row = 401; row < 650; ++row) rows[row].x = row % 10 == 0 ? 500 : rows[400].x;
  EXPECT_THAT(screened(rows).dropped, ElementsAre(Pair("frozen", 225), Pair("spike", 24)));
}

TEST_F(Screen, AFrozenValueMayBeCorrectedWithinItsDeadBand) {
  Rows rows = tank(1);
  for (int row = 401; row < 650; ++row) rows[row].x = rows[400].x + (row < 496 ? 0 : 0.01);
  EXPECT_THAT(screened(rows).dropped, ElementsAre(Pair("frozen", 249)));
}

TEST_F(Screen, ALoneOrCodedActionSetsNoBound) {
  for (const int count : {1, 200}) {
    Rows rows = tank(1);
    for (int row = 0; row < count; ++row) rows[1234 + row].u = 255;
    const Logs logs = screened(rows);
    EXPECT_LE(logs.data.spec.actions[0].high, 100);
    EXPECT_THAT(logs.notes, Contains(HasSubstr("255 in row 1235")));
    EXPECT_EQ(screened(rows, R"("actions": {"name": "u", "min": 0, "max": 255})")
                  .data.spec.actions[0]
                  .high,
              255);
  }
}

TEST_F(Screen, ValidOverridesTheChoice) {
  Rows rows = tank(1);
  rows[10].x = 0;
  rows[20].x = -9999;
  EXPECT_THAT(screened(rows, R"("observations": {"name": "x", "valid": [0, 100]})").dropped,
              ElementsAre(Pair("not_valid", 1)));
}

TEST_F(Screen, ResetsEndEpisodes) {
  Rows rows = tank(1);
  for (int row = 0; row < kRows; ++row) rows[row].x += row / 500 % 2 == 0 ? 0 : 20;
  const Logs logs = screened(rows, "");
  EXPECT_THAT(logs.cuts, ElementsAre(Pair("reset", 5)));
  EXPECT_EQ(logs.data.episodes[1].begin, 500);
  EXPECT_THAT(logs.notes, Contains(HasSubstr("first in row 501")));
}

TEST_F(Screen, ACounterIsRefusedWithTheRemedy) {
  Rows rows = tank(1);
  double total = 0;
  for (Row& row : rows) row.y = total += row.u / 1000;
  EXPECT_THAT(refusal(text_of(rows), R"("observations": ["x", "y"])"), HasSubstr("y only grows"));
  EXPECT_THAT(screened(rows, R"("observations": ["x", {"name": "y", "valid": [0, 1e6]}])").dropped,
              IsEmpty());
}

TEST_F(Screen, WhatRealPlantsDoIsKept) {
  using Change = std::function<void(Rows&, int, Rng&)>;
  const std::map<std::string, Change> plants = {
      {"as it is", [](Rows&, int, Rng&) {}},
      {"saturates", [](Rows& r, int i, Rng&) { r[i].y = std::clamp(r[i].x, 35.0, 50.0); }},
      {"steps once", [](Rows& r, int i, Rng&) { r[i].y += i > 1500 ? 40 : 0; }},
      {"is coarse", [](Rows& r, int i, Rng&) { r[i].y = std::round(r[i].x / 4); }},
      {"is a switch", [](Rows& r, int i, Rng&) { r[i].y = i % 400 < 2 ? 0 : 1; }},
      {"cycles by itself",
       [](Rows& r, int i, Rng& rng) { r[i].y = i % 70 < 30 ? 0 : 50 + rng.normal(); }},
      {"mirrors the action", [](Rows& r, int i, Rng&) { r[i].y = i > 0 ? 2 * r[i - 1].u : 100; }},
      {"is white noise", [](Rows& r, int i, Rng& rng) { r[i].y = rng.normal(); }},
      {"stops in shutdowns",
       [](Rows& r, int i, Rng& rng) {
         if (i % 1000 > 950) r[i].u = 0;
         r[i].y = i % 1000 > 950 ? 0 : 400 + 5 * rng.normal();
       }},
      {"integrates",
       [](Rows& r, int i, Rng&) {
         if (i / 200 == 7) r[i].u = 0;
         r[i].y = i == 0 ? 0 : r[i - 1].y + r[i - 1].u / 100 * std::sin(i / 90.0);
       }},
      {"comes to rest",
       [](Rows& r, int i, Rng&) {
         if (i / 600 == 2) r[i].u = 40;
         r[i].y =
             i == 0 ? 30 : 0.7 * r[i - 1].y + 0.3 * r[i - 1].u + (i / 600 == 2 ? 0 : std::sin(i));
       }},
      {"is switched off below its range",
       [](Rows& r, int i, Rng&) { r[i].u = i / 100 == 9 ? 0 : 60 + r[i].u / 5; }}};
  for (const auto& [name, change] : plants) {
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      Rows rows = tank(seed, seed % 2 == 0 ? 0 : 0.05);
      Rng rng(seed);
      for (int row = 0; row < kRows; ++row) change(rows, row, rng);
      for (const char* keys : {R"("observations": ["x", "y"])", R"("disturbances": "y")"}) {
        const Logs logs = screened(rows, keys);
        EXPECT_EQ(logs.data.transitions(), kRows - 1)
            << name << ", " << seed << ": " << Json(logs.notes);
        EXPECT_EQ(logs.data.stale.size(), 0) << name;
      }
    }
  }
}

TEST_F(Screen, NewLogsAreReplayedAsTheyWereRecorded) {
  Rows rows = tank(1);
  rows[10].x = -9999;
  for (int row = 401; row < 650; ++row) rows[row] = rows[400];
  write("log.csv", text_of(rows));
  const DataOptions options{
      .files = {"log.csv"}, .observations = {{"x", "x"}}, .actions = {{"u", "u"}}};
  EXPECT_EQ(read_logs(options, folder, std::nullopt, Purpose::replay).data.rows.rows(), kRows);
}

TEST_F(Screen, ATrendShowsWhatWasLeftOutAndWhere) {
  Rows rows = tank(1);
  rows[99].x = -9999;
  const Logs logs = screened(rows);
  ASSERT_EQ(logs.trends[0].left_out.size(), 1);
  EXPECT_THAT(logs.trends[0].left_out[0].points.x, ElementsAre(100));
  EXPECT_EQ(std::ranges::max(logs.trends[0].kept.y), logs.logged[0].high);
  EXPECT_THAT(logs.trends[1].left_out, IsEmpty());
}

// Each column is tried alone, where no other can vouch for it.
TEST(RealLogs, LoseNoGoodRow) {
  if (!std::filesystem::exists(kRealLogs)) GTEST_SKIP() << kRealLogs << " is absent";
  for (const auto& [files, action, first, last] :
       std::vector<std::tuple<const char*, int, int, int>>{{"tclab_runs/*", 4, 2, 3},
                                                           {"tclab_two*", 2, 4, 5},
                                                           {"pendulum*", 4, 2, 3},
                                                           {"store_t*", 4, 2, 3},
                                                           {"store_t*", 2, 4, 4},
                                                           {"records/exch*", 2, 3, 3},
                                                           {"records/steam*", 2, 3, 9},
                                                           {"records/glass*", 2, 3, 10},
                                                           {"records/SNLS*", 1, 2, 2}}) {
    for (int column = first; column <= last; ++column) {
      const Logs logs =
          read_logs({.files = {files}, .observations = {{"x", column}}, .actions = {{"u", action}}},
                    kRealLogs);
      EXPECT_THAT(logs.dropped, IsEmpty()) << files << ' ' << column;
      EXPECT_FALSE(logs.cuts.contains("reset")) << files << ' ' << column;
    }
  }
  const Logs store = read_with(R"({"files": "store_t*", "join": "store_c*", "observations": "Tfre",
      "disturbances": ["weaPoaPv", "weaPoaWin", "weaTDryBul", "pi_d", "pi_e"],
      "actions": ["uFreCool", "uRef", "uCool"]})",
                               kRealLogs);
  EXPECT_EQ(store.data.transitions(), 1438);
}

}  // namespace
}  // namespace inlier
