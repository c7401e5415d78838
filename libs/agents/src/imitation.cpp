#include "inlier/agents/imitation.hpp"

#include "inlier/core/error.hpp"
#include "inlier/core/features.hpp"
#include "inlier/nn/regression.hpp"

namespace inlier {
namespace {

constexpr std::int64_t kMostRows = 4096;

Matrix actions_at(const Dataset& logs, const std::vector<std::int64_t>& rows) {
  return logs.rows(rows, Eigen::placeholders::lastN(logs.spec.action_size()));
}

// The logged actions, less those of `policy`.
Matrix errors_at(Policy& policy, const Dataset& logs, const std::vector<std::int64_t>& rows) {
  const int window = policy.window();
  History history(logs.spec, static_cast<int>(rows.size()), window);
  for (int i = 0; i < history.lanes(); ++i)
    std::ranges::copy(logs.window(rows[i], window), history.rewrite(i, window).begin());
  Matrix own(history.lanes(), logs.spec.action_size());
  policy.act(history, own);
  return actions_at(logs, rows) - own;
}

[[noreturn]] void refuse_export() {
  throw Error("an imitation of the logs is random, and cannot be exported");
}

}  // namespace

Imitation::Errors::Errors(Policy& clone, const Problem& problem) : actions(problem.spec.actions) {
  constexpr int kRounds = 20;
  std::vector<std::int64_t> rows = anchors(problem.training, clone.window(), 1);
  Rng(0).shuffle(std::span(rows));
  rows.resize(std::min(std::ssize(rows), kMostRows));
  const Matrix logged = actions_at(*problem.logs, rows);
  values = errors_at(clone, *problem.logs, rows);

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

graph::Value Imitation::describe(graph::Value /*rows*/) const { refuse_export(); }

std::shared_ptr<const Matrix> Retested::additions(Policy& law, const Problem& problem) {
  constexpr std::int64_t kStretches = 16;
  const Anchors all(problem.training, law.window(), 1);
  const std::int64_t length = std::min(all.size(), kMostRows) / kStretches;
  std::vector<std::int64_t> rows;
  rows.reserve(kStretches * length);
  for (std::int64_t i = 0; i < kStretches * length; ++i)
    rows.push_back(all[i / length * all.size() / kStretches + i % length]);
  return std::make_shared<const Matrix>(rows.empty()
                                            ? Matrix::Zero(1, problem.spec.action_size()).eval()
                                            : errors_at(law, *problem.logs, rows));
}

void Retested::act(const History& history, Rows actions) {
  law_->act(history, actions);
  while (std::ssize(places_) < actions.rows()) places_.push_back(rng_.index(additions_->rows()));
  for (int lane = 0; lane < actions.rows(); ++lane) {
    const std::int64_t row = places_[lane]++ % additions_->rows();
    for (int j = 0; j < actions.cols(); ++j) {
      actions(lane, j) = static_cast<float>(std::clamp<double>(
          actions(lane, j) + (*additions_)(row, j), actions_[j].low, actions_[j].high));
    }
  }
}

graph::Value Retested::describe(graph::Value /*rows*/) const { refuse_export(); }

}  // namespace inlier
