#include <cstdlib>
#include <nlohmann/json.hpp>

#include "clauses.hpp"
#include "inlier/core/files.hpp"
#include "inlier/train/train.hpp"
#include "inlier/world_model/forecast.hpp"
#include "inlier/world_model/lstm_model.hpp"
#include "test_problem.hpp"

namespace inlier::contracts {
namespace {

namespace fs = std::filesystem;
using Recipe = Registry::WorldModels::Recipe;

constexpr int kLanes = 9;

// Logs, and a run's folder with a dynamics.pt of them, for a kind that loads its model.
class Bench {
 public:
  Bench() : logs(*logs_problem().logs), parts(split(logs, Rng(1))) {
    std::string name = fs::temp_directory_path() / "inlier-contracts-XXXXXX";
    require(::mkdtemp(name.data()) != nullptr, "no temporary folder can be made");
    folder_ = name;
    const LinearModel linear = LeastSquares(logs, anchors(parts.training, 2, 1), 2).solve();
    const Ensemble ensemble{logs.spec, {std::make_shared<LstmModel>(linear, 1)}};
    write_file(folder_ / "dynamics.pt", ensemble.files().at("dynamics.pt"));
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::unique_ptr<WorldModel> blank(const Recipe& recipe) const {
    return recipe.make({.spec = logs.spec, .folder = folder_, .run = folder_});
  }

  [[nodiscard]] std::unique_ptr<WorldModel> fitted(const Recipe& recipe) const {
    std::unique_ptr<WorldModel> model = blank(recipe);
    model->fit(logs, parts, Rng(1), [](Learner& learner) { train(learner); });
    require(!model->members().empty(), "it has no members");
    return model;
  }

  [[nodiscard]] History held_out(int window) const {
    const std::vector<std::int64_t> rows = thinned(Anchors(parts.test, window, 1), kLanes);
    require(rows.size() == kLanes, "its window of {} rows is longer than the episodes", window);
    History history(logs.spec, kLanes, window);
    for (int lane = 0; lane < kLanes; ++lane)
      history.start(lane, logs.rows.middleRows(rows[lane] - window + 1, window), window);
    return history;
  }

  // Every member's and every variant's forecast, and the noise.
  [[nodiscard]] std::vector<Matrix> answers(const WorldModel& model) const {
    std::vector<Matrix> all = {model.noise()};
    for (const WorldModel::Members& members : {model.members(), model.variants()}) {
      for (const auto& member : members)
        all.push_back(predicted(*member, held_out(member->window())));
    }
    return all;
  }

  [[nodiscard]] Matrix predicted(const Dynamics& member, const History& history) const {
    Matrix next(kLanes, logs.spec.observation_size());
    member.predict(history, 0, next);
    return next;
  }

  Dataset logs;
  Split parts;

 private:
  fs::path folder_;
};

bool same(const std::vector<Matrix>& a, const std::vector<Matrix>& b) {
  return std::ranges::equal(a, b, [](const Matrix& x, const Matrix& y) {
    return x.rows() == y.rows() && x.cols() == y.cols() && x == y;
  });
}

void forecasts(const Recipe& recipe) {
  constexpr int kSteps = 5;
  const Bench bench;
  const std::unique_ptr<WorldModel> model = bench.fitted(recipe);
  const Spec& spec = bench.logs.spec;
  require(model->noise().cols() == spec.observation_size() && model->noise().allFinite(),
          "its noise needs finite values, in a column for each observation");
  require(model->variants().empty() || model->variants().size() == model->members().size(),
          "it needs a variant for each member, or none");
  for (const auto& member : model->members()) {
    const std::vector<std::int64_t> starts = anchors(bench.parts.test, member->window(), kSteps);
    const auto error_of = [&](const Dynamics& dynamics) {
      return overall_error(forecast_errors(dynamics, bench.logs, starts, kSteps), spec);
    };
    require(error_of(*member) < error_of(*no_change()),
            "a member forecasts a linear plant no better than assuming no change");
    const History history = bench.held_out(member->window());
    const Matrix next = bench.predicted(*member, history);
    require(next.col(0).cwiseAbs().maxCoeff() <= std::numbers::pi_v<float>,
            "it forecasts an angle beyond pi. Pass it through wrap_angle()");
    Matrix last(1, next.cols());
    member->predict(history, kLanes - 1, last);
    require((last - next.bottomRows(1)).cwiseAbs().maxCoeff() < 1e-4F,
            "a lane's forecast depends on the lanes beside it. Heed `first_lane`");
  }
}

void seed_decides(const Recipe& recipe) {
  Bench bench;
  const std::vector<Matrix> first = bench.answers(*bench.fitted(recipe));
  require(same(first, bench.answers(*bench.fitted(recipe))),
          "one seed gives two fits. Draw every random number from the Rng that it is given");
  const Matrix rows = bench.logs.rows;
  for (const std::int64_t row : anchors(bench.parts.test, 1, 0)) bench.logs.rows.row(row) *= 0.5F;
  const std::unique_ptr<WorldModel> blind = bench.fitted(recipe);
  bench.logs.rows = rows;
  require(same(first, bench.answers(*blind)), "its fit depends on the test rows. Never read those");
}

void restores(const Recipe& recipe) {
  const Bench bench;
  const std::unique_ptr<WorldModel> original = bench.fitted(recipe);
  const std::unique_ptr<WorldModel> restored = bench.blank(recipe);
  transfer(*original, *restored);
  require(same(bench.answers(*original), bench.answers(*restored)),
          "it differs once restored. List all that fit() sets in checkpoint()");
}

// By central differences, along each column of the newest row.
void slopes_are_as_declared(const Recipe& recipe) {
  constexpr float kStep = 0.01F;  // Deviations.
  if (!recipe.traits.has_slopes) return;
  const Bench bench;
  const Spec& spec = bench.logs.spec;
  const std::unique_ptr<WorldModel> model = bench.fitted(recipe);
  const std::shared_ptr<const Dynamics> first = model->members().front();
  const Dynamics& member = *first;
  const Dynamics::PullBack pull_back = member.pull_back(kLanes);
  require(pull_back != nullptr, "it declares slopes, and its members give no pull_back()");
  const History history = bench.held_out(member.window());
  // The second observation is no angle, so its differences need no wrapping.
  Matrix d_next = Matrix::Zero(kLanes, spec.observation_size());
  d_next.col(1).setOnes();
  Matrix d_rows = Matrix::Zero(kLanes, member.window() * spec.width());
  pull_back(history, d_next, d_rows);
  for (int column = 0; column < spec.width(); ++column) {
    const auto step = static_cast<float>(kStep * spec.column(column).deviation);
    const auto moved_by = [&](float change) {
      History moved = history;
      for (int lane = 0; lane < kLanes; ++lane)
        moved.rewrite(lane, member.window()).last(spec.width())[column] += change;
      return Vector(bench.predicted(member, moved).col(1));
    };
    const Vector measured = (moved_by(step) - moved_by(-step)) / 2;
    const Vector claimed = d_rows.col(d_rows.cols() - spec.width() + column) * step;
    require((measured - claimed).norm() <= 0.05 * measured.norm() + 1e-5,
            "its slope by '{}' is not that of predict()", spec.column(column).name);
  }
}

}  // namespace

Json choices_of(const Recipe& recipe) { return Bench().fitted(recipe)->choices(); }

std::vector<Clause<Registry::WorldModels>> world_model_clauses() {
  return {{"every member forecasts", forecasts},
          {"the seed and the rows that it may read decide every byte", seed_decides},
          {"a checkpoint holds the fit", restores},
          {"any slopes that it declares are right", slopes_are_as_declared}};
}

}  // namespace inlier::contracts
