#include "inlier/report/chart.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "inlier/core/error.hpp"
#include "inlier/core/rng.hpp"
#include "inlier/report/page.hpp"
#include "inlier/report/text.hpp"
#include "report/markup.hpp"

namespace inlier::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<std::string> y_labels(const Axis& axis, double low, double high) {
  std::vector<std::string> labels;
  const std::string html = Chart({.y = axis}).line({0, 1}, {low, high}).html();
  for (const std::string& text : between(html, "<text class=\"y\"", "<")) {
    labels.push_back(text.substr(text.find('>') + 1));
  }
  return labels;
}

TEST(Text, NumbersAreShortAndGrouped) {
  EXPECT_EQ(number(-205.04), "−205");
  EXPECT_EQ(number(0.012345), "0.0123");
  EXPECT_EQ(number(999.9), "1,000");
  EXPECT_EQ(number(1250000), "1,250,000");
  EXPECT_EQ(number(3.1e-9), "3.1e−9");
  EXPECT_EQ(number(9.999e20), "1e21");
  EXPECT_EQ(percent(0.0025), "0.25%");
}

TEST(Text, ShorteningKeepsCharactersWhole) {
  EXPECT_EQ(shortened("θωθω", 4), "θωθω");
  EXPECT_EQ(shortened("θωθωθ", 4), "θωθ…");
}

TEST(Chart, TicksAreRoundAndDistinct) {
  EXPECT_THAT(y_labels({}, -0.2, 0.4),
              ElementsAre("−0.2", "−0.1", "0", "0.1", "0.2", "0.3", "0.4"));
  EXPECT_THAT(y_labels({.ticks = Ticks::whole}, 1, 2), ElementsAre("1", "2"));
  EXPECT_THAT(y_labels({.ticks = Ticks::log}, 0.01, 10), ElementsAre("0.01", "0.1", "1", "10"));
  EXPECT_THAT(y_labels({.ticks = Ticks::angle}, -3.1, 3.1),
              ElementsAre("−π", "−π/2", "0", "π/2", "π"));
  EXPECT_THAT(y_labels({.ticks = Ticks::whole}, 1e9, 1e9 + 1),
              ElementsAre("1,000,000,000", "1,000,000,001"));
}

TEST(Chart, ALineBreaksAtGapsAndAtAnAnglesWrap) {
  EXPECT_EQ(strokes(Chart({}).line({0, 1, 2, 3, 4}, {0, 1, NAN, 1, 0}).html()).size(), 2);
  const auto parts = strokes(Chart({.x = {.ticks = Ticks::angle, .low = -M_PI, .high = M_PI}})
                                 .line({2.9, 3.1, -3.1, -2.9}, {0, 1, 2, 3})
                                 .html());
  ASSERT_EQ(parts.size(), 2);
  for (const auto& part : parts) EXPECT_LT(std::abs(part.back().x - part.front().x), 30);
}

TEST(Chart, EqualAspectKeepsASquareSquare) {
  for (const int width : {200, 900}) {
    const auto line =
        strokes(Chart({.width = width, .equal_aspect = true}).line({0, 1}, {0, 1}).html()).at(0);
    EXPECT_NEAR(line[1].x - line[0].x, line[0].y - line[1].y, 0.2);  // Pixels have one decimal.
  }
}

TEST(Chart, AMillionPointsStaySmallAndKeepTheirSpike) {
  Rng rng(1);
  Chart::Values x(1'000'000);
  Chart::Values y(x.size());
  for (std::size_t index = 0; index < x.size(); ++index) {
    x[index] = static_cast<double>(index);
    y[index] = rng.uniform();
  }
  y[123'457] = 10;
  const std::string html = Chart({.y = {.high = 10}}).line(x, y).html();
  EXPECT_LT(html.size(), 30'000);
  EXPECT_EQ(std::ranges::min(strokes(html).at(0), {}, &Pixel::y).y, 0);
}

TEST(Chart, AHistogramDrawsTheBarsOfItsCounts) {
  EXPECT_EQ(Chart({}).histogram({0, 0.5, 1, 3.5, 4, NAN}, 2).html(),
            Chart({}).bars({1, 3}, {3, 2}, 2).html());
}

TEST(Chart, CellsAndTheirOutlineFollowTheMask) {
  const Grid grid{.columns = 3, .rows = 2};
  const Chart::Mask mask = {0, 1, 1, 0, 0, 0};
  EXPECT_THAT(Chart({}).cells(grid, mask).html(), HasSubstr("d=\"M1 0H3v1H1\""));
  EXPECT_THAT(Chart({}).outline(grid, mask).html(), HasSubstr("d=\"M1 1H3M1 0V1\""));
}

TEST(Chart, AnyNumbersGiveASoundPicture) {
  const Chart::Values odd = {0,     1,      -1,     1e9, 1e9 + 1e-6, 1e-9,      5e-324,
                             1e308, -1e308, 1e-300, NAN, kInfinity,  -kInfinity};
  Rng rng(2);
  const auto pick = [&] { return odd[rng.index(std::ssize(odd))]; };
  const auto axis = [&] {
    Axis result{.ticks = static_cast<Ticks>(rng.index(6))};
    if (rng.uniform() < 0.2) result.low = pick();
    if (rng.uniform() < 0.2) result.high = pick();
    return result;
  };
  for (int trial = 0; trial < 3000; ++trial) {
    Chart::Values x(rng.index(4));
    Chart::Values y(x.size());
    std::ranges::generate(x, pick);
    std::ranges::generate(y, pick);
    Chart chart({.x = axis(), .y = axis(), .equal_aspect = trial % 5 == 0});
    chart.line(x, y).band(x, y, x).scatter(x, y);
    if (trial % 2 == 0) chart.histogram(x, 3).horizontal(pick()).vertical(pick());
    if (trial % 7 == 0) chart.cells({pick(), pick(), pick(), pick()}, {1});
    const std::string html = chart.html();
    ASSERT_TRUE(is_sound(html)) << html;
    ASSERT_LT(html.size(), 6000) << html;
  }
}

TEST(Chart, SaysWhenItIsEmptyAndRefusesUnequalSeries) {
  EXPECT_THAT(Chart({}).line({1}, {NAN}).html(), HasSubstr("No data"));
  EXPECT_THAT(Chart({}).line({1}, {1}).html(), Not(HasSubstr("No data")));
  EXPECT_THROW(Chart({}).line({1, 2}, {1}), Error);
  EXPECT_THROW(Chart({}).band({1}, {1}, {}), Error);
  EXPECT_THROW(Chart({}).cells({.columns = 2}, {1}), Error);
}

TEST(Page, TextStaysTextEverywhere) {
  const std::string text(kAwkwardName);
  Verdict verdict;
  verdict.add(Status::caution, text);
  Chart chart({.x = {.label = text, .categories = {text}}, .y = {.label = text}});
  chart.bars({0}, {1}, 0.8, {.label = text});
  Page page(text, text);
  page.verdict(verdict, text).headlines({{text, text, text}}).section(text).paragraph(text);
  page.list({text}).table({{text}, {{text, text}}}).figures({{text, chart, text}});
  const std::string html = page.listing(text, text).html();
  EXPECT_TRUE(is_sound(html));
  EXPECT_THAT(html, HasSubstr("<h1>&#34;&#62;&#60;script&#62;&#39;&#38;\n{}=x</h1>"));
}

TEST(Page, PutsTheWorstReasonFirst) {
  Verdict verdict;
  verdict.add(Status::ok, "mild");
  verdict.add(Status::do_not_deploy, "grave");
  const std::string html = Page("").verdict(verdict, "").html();
  EXPECT_THAT(html, HasSubstr("Verdict: Do not deploy"));
  EXPECT_LT(html.find("grave"), html.find("mild"));
}

}  // namespace
}  // namespace inlier::report
