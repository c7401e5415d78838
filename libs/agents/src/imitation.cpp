#include "inlier/agents/imitation.hpp"

#include "inlier/core/error.hpp"
#include "inlier/core/features.hpp"
#include "inlier/nn/regression.hpp"

namespace inlier {

Imitation::Errors::Errors(Policy& clone, const Problem& problem) : actions(problem.spec.actions) {
  constexpr std::size_t kMostRows = 4096;
  constexpr int kRounds = 20;
  const Dataset& logs = *problem.logs;
  const int window = clone.window();
  std::vector<std::int64_t> rows = anchors(problem.training, window, 1);
  Rng(0).shuffle(std::span(rows));
  rows.resize(std::min(rows.size(), kMostRows));
  History history(problem.spec, static_cast<int>(rows.size()), window);
  for (int i = 0; i < history.lanes(); ++i)
    std::ranges::copy(logs.window(rows[i], window), history.rewrite(i, window).begin());
  const Matrix logged = logs.rows(rows, Eigen::placeholders::lastN(problem.spec.action_size()));
  values.resizeLike(logged);
  clone.act(history, values);
  values = logged - values;

  const std::vector<float> reach = ActionScale(problem.spec).reach;
  const Eigen::RowVectorXf scale = Eigen::RowVectorXf::Map(reach.data(), std::ssize(reach));
  const Matrix errors = values.array().rowwise() / (scale.array() > 0).select(scale.array(), 1);
  nn::StrayTargets strays;
  Vector deliberate;
  for (int round = 0; round < kRounds; ++round) deliberate = strays.weigh(errors, 1);
  random_share = strays.share;
  Rng rng(0);
  for (int i = 0; i < values.rows(); ++i) {
    random.push_back(rng.uniform() >= deliberate[i] && random_share < nn::StrayTargets::kMostShare);
    if (random.back()) values.row(i) = logged.row(i);
  }
}

void Imitation::act(const History& history, Rows actions) {
  clone_->act(history, actions);
  for (int lane = 0; lane < actions.rows(); ++lane) {
    const std::int64_t row = rng_.index(errors_->values.rows());
    for (int j = 0; j < actions.cols(); ++j) {
      const double value = errors_->values(row, j) + (errors_->random[row] ? 0 : actions(lane, j));
      const Variable& action = errors_->actions[j];
      actions(lane, j) = static_cast<float>(std::clamp(value, action.low, action.high));
    }
  }
}

graph::Value Imitation::describe(graph::Value /*rows*/) const {
  throw Error("an imitation of the logs is random, and cannot be exported");
}

}  // namespace inlier
