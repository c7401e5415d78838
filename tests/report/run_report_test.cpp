#include "inlier/report/run_report.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "inlier/core/error.hpp"
#include "report/markup.hpp"

namespace inlier::report {
namespace {

using testing::HasSubstr;
using testing::Not;

Matrix noise(Eigen::Index rows, Eigen::Index columns, Rng& rng) {
  return Matrix::NullaryExpr(rows, columns, [&] { return static_cast<float>(rng.uniform(-1, 1)); });
}

// Every part filled with noise, which is what compresses worst. The region lies past x0 = 0.5.
RunReport noisy_run(int observations, int rows, int steps, const std::string& name = "x") {
  Rng rng(1);
  RunReport run;
  for (int index = 0; index < observations; ++index) {
    run.spec.observations.push_back(Variable::between(name + std::to_string(index), -1, 1));
    run.region_columns.push_back(index);
  }
  run.spec.actions = {Variable::between(name + "u", -1, 1)};
  run.logs = std::make_shared<Dataset>(Dataset{
      .spec = run.spec, .rows = noise(rows, observations + 1, rng), .episodes = {{0, rows}}});
  run.region = [observations](ConstRows states, std::span<float> depth,
                              std::span<std::uint8_t> outside) {
    ASSERT_EQ(states.cols(), observations);
    for (Eigen::Index row = 0; row < states.rows(); ++row) {
      depth[row] = std::max(0.0F, states(row, 0) - 0.25F);
      outside[row] = states(row, 0) > 0.5F;
    }
  };
  for (int index = 0; index < 14; ++index) {
    run.paths.push_back(noise(steps + 1, observations + 1, rng));
  }
  run.forecasts.assign(3, {noise(steps, observations, rng), noise(steps, observations, rng)});
  const std::vector<double> errors(observations, 0.125);
  run.forecast_errors = {{name, {{1, errors}, {20, errors}}}, {"No change", {{1, errors}}}};
  for (int step = 1; step <= steps; ++step) {
    for (const char* tag : {"eval/mean_reward", "eval/entry_rate", "rollout/ep_rew_mean",
                            "train/critic_loss", "dynamics/loss"}) {
      run.metrics.add(tag, rng.uniform());
    }
    run.metrics.flush(step);
  }
  run.title = run.step_unit = run.config = name;
  run.verdict.add(Status::caution, name);
  run.headlines = {{name, name, name}};
  run.notes = {name};
  run.scores = {{name, -205, -211, -199, 0.002, 1.5}};
  run.choices = {{name, name, name}};
  run.stage_times = {{name, 1}};
  return run;
}

TEST(RunReport, PutsTheVerdictFirstAndShowsEveryPart) {
  const std::string html = render_run_report(noisy_run(2, 500, 20));
  EXPECT_THAT(
      between(html, "<h2>", "<"),
      testing::ElementsAre("Verdict: Caution", "Scores", "What the logs cover",
                           "How the policy responds", "How well the world model forecasts",
                           "How training went", "What was chosen automatically", "The run"));
  for (const char* text : {"−211 to −199", ">0.2%<", ">0.125<", "500 logged rows"}) {
    EXPECT_THAT(html, HasSubstr(text));
  }
  EXPECT_EQ(html, render_run_report(noisy_run(2, 500, 20)));
}

TEST(RunReport, LeavesOutWhatARunLacks) {
  EXPECT_EQ(between(render_run_report({}), "<h2>", "<").size(), 1);
  RunReport run = noisy_run(2, 10, 20);
  run.region = nullptr;
  EXPECT_THAT(render_run_report(run), Not(HasSubstr("flagged")));
  run.logs = nullptr;
  const std::string html = render_run_report(run);
  EXPECT_THAT(html, Not(HasSubstr("leave the data")));
  EXPECT_THAT(html, HasSubstr("on the plant, one colour each"));
}

TEST(RunReport, StaysSmallAndHonestForAnyNumberOfColumns) {
  for (const int columns : {1, 2, 3, 8, 30, 2048}) {
    const int steps = columns > 30 ? 50 : 3000;
    const std::string html = render_run_report(noisy_run(columns, 4 * steps, steps));
    EXPECT_TRUE(is_sound(html)) << columns;
    EXPECT_LT(html.size(), 1'000'000) << columns;
    EXPECT_THAT(html, HasSubstr(columns <= 2 ? "shows all of it" : "can still be out of the data"));
  }
}

TEST(RunReport, DrawsTheColumnsThatStrayAndThoseForecastWorst) {
  RunReport run = noisy_run(30, 200, 20);
  for (Matrix& path : run.paths) path.col(23).setConstant(1);
  run.forecast_errors[0].by_steps[20][17] = 9;
  const std::string html = render_run_report(run);
  EXPECT_THAT(html, HasSubstr("<h3>x23</h3>"));
  EXPECT_THAT(html, HasSubstr("<h3>x17, start 1</h3>"));
}

TEST(RunReport, TintsTheMapWhereTheRegionLies) {
  // The logs span [-1, 1] and the map [-1.2, 1.2], so x0 > 0.5 starts 17/24 of the way across.
  for (const auto& [columns, cells] : {std::pair(1, 500), {2, 72}, {4, 45}}) {
    const std::string html = render_run_report(noisy_run(columns, 2000, 5));
    const std::string tint = between(html, R"(<path fill="#d55e00")", ">").at(0);
    for (const std::string& start : between(tint, "M", " ")) {
      EXPECT_NEAR(std::stod(start), cells * 17.0 / 24, 1) << columns;
    }
    EXPECT_THAT(tint, HasSubstr("H" + std::to_string(cells) + "v1"));
  }
}

TEST(RunReport, MarksOnlyStepsThatAreOutOfTheData) {
  RunReport run = noisy_run(4, 200, 5);
  for (Matrix& path : run.paths) path.col(0).setZero();
  EXPECT_THAT(render_run_report(run), Not(HasSubstr("Step out of the data")));
  run.paths[0](3, 0) = 0.9F;
  EXPECT_THAT(render_run_report(run), HasSubstr("Step out of the data"));
}

TEST(RunReport, ASpinningAngleNeverStreaksAcrossAChart) {
  RunReport run = noisy_run(2, 200, 1);
  run.spec.observations[0] = Variable::radians("theta");
  Dataset logs = *run.logs;
  logs.rows.col(0) *= std::numbers::pi_v<float>;
  run.logs = std::make_shared<Dataset>(logs);
  run.paths = {Matrix::Zero(200, 3)};
  for (int row = 0; row < 200; ++row)
    run.paths[0](row, 0) = static_cast<float>(wrap_angle(0.1 * row));
  const std::string html = render_run_report(run);
  const std::string map = between(html, "<figure>", "</figure>").at(0);
  const std::string response = between(html, "<h3>theta (rad)</h3>", "</figure>").at(0);
  for (const std::string& chart : {map, response}) {
    EXPECT_EQ(strokes(chart).size(), 4);  // 19.9 radians wrap three times.
    for (const std::vector<Pixel>& line : strokes(chart)) {
      for (std::size_t at = 1; at < line.size(); ++at) {
        ASSERT_LT(std::hypot(line[at].x - line[at - 1].x, line[at].y - line[at - 1].y), 20);
      }
    }
  }
}

TEST(RunReport, NamesStayText) {
  for (const int columns : {1, 2, 12}) {
    EXPECT_TRUE(is_sound(render_run_report(noisy_run(columns, 50, 5, std::string(kAwkwardName)))));
  }
}

TEST(RunReport, SurvivesConstantLogsAndDivergedPaths) {
  for (const float level : {0.0F, 1e9F, 1e-9F, 3e38F}) {
    for (const float stray : {NAN, INFINITY, -3e38F}) {
      RunReport run = noisy_run(12, 1, 3);
      run.logs = std::make_shared<Dataset>(Dataset{.rows = Matrix::Constant(1, 13, level)});
      run.paths[0].row(2).setConstant(stray);
      run.paths[1] = Matrix::Constant(1, 13, stray);
      run.forecasts[0].predicted.setConstant(stray);
      run.forecast_errors[0].by_steps[20][1] = stray;
      run.scores[0].mean_return = stray;
      run.metrics.add("train/critic_loss", stray);
      run.metrics.flush(9);
      EXPECT_TRUE(is_sound(render_run_report(run))) << level << ' ' << stray;
    }
  }
}

TEST(RunReport, RefusesShapesThatDoNotMatch) {
  RunReport run = noisy_run(2, 10, 3);
  run.paths[0] = Matrix::Zero(4, 2);
  EXPECT_THROW(render_run_report(run), Error);
  run = noisy_run(2, 10, 3);
  run.region_columns = {2};
  EXPECT_THROW(render_run_report(run), Error);
}

}  // namespace
}  // namespace inlier::report
