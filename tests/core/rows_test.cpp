#include <gmock/gmock.h>

#include "inlier/core/features.hpp"
#include "support/lagged_logs.hpp"

namespace inlier {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

TEST(Anchors, NoWindowCrossesTheEndOfAnEpisode) {
  const Dataset data{.episodes = {{0, 3}, {3, 5}}};
  EXPECT_THAT(anchors(whole(data), 1, 1), ElementsAre(0, 1, 3));
  EXPECT_THAT(anchors(whole(data), 2, 1), ElementsAre(1));
  EXPECT_THAT(anchors(whole(data), 3, 1), ElementsAre());
}

TEST(Anchors, AnswerAsTheListOfTheirRowsDoes) {
  for (int seed = 0; seed < 100; ++seed) {
    Rng rng(seed);
    const int window = 1 + seed % 4;
    const int ahead = seed % 3;
    Part part;
    std::vector<std::int64_t> list;
    std::int64_t end = 0;
    for (int i = 0; i < seed % 7; ++i) {
      const std::int64_t first = end + rng.index(3);
      const std::int64_t begin = first + rng.index(4);
      end = begin + 1 + rng.index(8);
      part.push_back({first, begin, end});
      for (std::int64_t row = begin; row < end; ++row) {
        if (row - window + 1 >= first && row + ahead < end) list.push_back(row);
      }
    }
    const Anchors rows(part, window, ahead);
    ASSERT_EQ(rows.all(), list);
    EXPECT_EQ(thinned(rows, 5), thinned(list, 5));
    for (int i = 0; i < std::ssize(list); ++i) EXPECT_EQ(rows[i], list[i]);
    for (std::int64_t row = 0; row <= end; ++row) {
      EXPECT_EQ(rows.count_before(row), std::ranges::lower_bound(list, row) - list.begin());
      EXPECT_EQ(rows.contains(row), std::ranges::binary_search(list, row));
    }
    Anchors middle;
    middle.append(rows, end / 4, end / 2);
    std::erase_if(list, [&](std::int64_t row) { return row < end / 4 || row >= end / 2; });
    EXPECT_EQ(middle.all(), list);
  }
}

TEST(Split, GivesEachRowToOnePartAndNeverLearnsFromATestRow) {
  for (int seed = 0; seed < 60; ++seed) {
    Rng rng(seed);
    Dataset data;
    std::int64_t rows = 0;
    for (int i = 0; i <= seed % 20; ++i) {
      const std::int64_t begin = std::exchange(rows, rows + 30 + rng.index(200));
      data.episodes.push_back({begin, rows});
    }
    data.rows.resize(rows, 1);
    const Split parts = split(data, rng);
    std::vector<int> owners(rows);
    int mark = 1;
    for (const Part& part : {parts.training, parts.validation, parts.test}) {
      EXPECT_FALSE(part.empty()) << seed;
      for (const std::int64_t row : anchors(part, 1, 0)) owners[row] += mark;
      mark *= 10;
    }
    EXPECT_THAT(owners, ::testing::Each(::testing::AnyOf(1, 10, 100))) << seed;
    for (const std::int64_t row : anchors(joined(parts.training, parts.validation), 8, 1)) {
      ASSERT_THAT(std::span(&owners[row - 7], 9), ::testing::Each(::testing::Ne(100))) << seed;
    }
  }
}

TEST(Excerpt, KeepsTheSameWindows) {
  const Dataset data = testing::lagged_logs(1, 400, 0, 0, Rng(1));
  const Part test = split(data, Rng(1)).test;
  const auto [copy, within] = excerpt(data, test, 5, 1000);
  const auto before = anchors(test, 5, 1);
  const auto after = anchors(within, 5, 1);
  ASSERT_EQ(before.size(), after.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    EXPECT_TRUE(std::ranges::equal(data.window(before[i] + 1, 6), copy.window(after[i] + 1, 6)));
  }
}

TEST(Encoder, StandardisesALargeOffsetAndAConstantColumn) {
  Dataset data{.spec = {.observations = {{"x"}}, .actions = {{"u"}}},
               .rows = Matrix(3, 2),
               .episodes = {{0, 3}}};
  data.rows << 1e7F, 5, 1e7F + 1, 5, 1e7F + 2, 5;
  std::vector<float> encoded(6);
  Encoder(standardised_on(data, whole(data))).encode(data.window(2, 3), encoded.data());
  EXPECT_THAT(encoded, Pointwise(FloatNear(1e-6F), {-1.224745F, 0.F, 0.F, 0.F, 1.224745F, 0.F}));
}

TEST(Features, AreTheNewestStateAndBlockMeansOfWhatIsKnown) {
  const Spec spec{.observations = {{"x"}}, .actions = {{.name = "u", .mean = 1}}};
  Matrix rows(5, 2);
  rows << 1, 2, 2, 4, 4, 3, 7, 5, 8, 9;
  History history(spec, 2, 5);
  history.start(0, rows, 5);
  history.start(1, rows, 1);
  Features features(spec, 5);
  Matrix out(2, features.size());
  features.encode(history, out);
  EXPECT_THAT(row_span(out, 0), ElementsAre(8, -1, 4, -4, 2, -6.5, 2));
  EXPECT_THAT(row_span(out, 1), ElementsAre(8, 0, 0, 0, 0, 0, 0));
}

TEST(ActionScale, GivesEachActionItsOwnBoundsAndNeverRoundsPastThem) {
  const ActionScale scale(
      {.actions = {Variable::between("a", 0, 100), Variable::between("b", -1, 0.5),
                   Variable::between("c", -0.1, 0.1)}});
  EXPECT_EQ(scale.to_plant(0, 0), 50);
  EXPECT_EQ(scale.to_plant(1, 0), -0.25);
  EXPECT_NEAR(scale.to_plant(0, std::tanh(1.0F)), 88.0797, 1e-4);
  EXPECT_NEAR(scale.to_plant(1, std::tanh(1.0F)), 0.3212, 1e-4);
  EXPECT_LE(double{scale.to_plant(2, 1)}, 0.1);
  EXPECT_GE(double{scale.to_plant(2, -1)}, -0.1);
}

}  // namespace
}  // namespace inlier
