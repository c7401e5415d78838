#include "inlier/world_model/step_model.hpp"

#include <algorithm>

#include "inlier/nn/regression.hpp"

namespace inlier {
namespace {

using Link = nn::Regression::Link;

Link link_for(StepModel::Target target) {
  return target == StepModel::Target::reward ? Link::identity : Link::logistic;
}

}  // namespace

StepModel::StepModel(const Spec& spec, Target target)
    : target_(target),
      measured_(spec.measured_size()),
      actions_(spec.action_size()),
      encoder_(spec),
      mlp_(2 * encoder_.size(), std::array{64, 64}, 1),
      parameters_(mlp_.size) {}

// The next row's action is not yet chosen, so this row's stands in for it.
void StepModel::encode(std::span<const float> row, std::span<const float> next_state,
                       float* out) const {
  std::vector<float> both;
  for (const std::span<const float> part :
       {row.first(measured_), row.last(actions_), next_state.first(measured_), row.last(actions_)})
    both.insert(both.end(), part.begin(), part.end());
  encoder_.encode(both, out);
}

void StepModel::fit(const Dataset& data, const Part& part, Rng rng) {
  const std::vector<std::int64_t> rows = thinned(Anchors(part, 1, 1), 500'000);
  Matrix inputs(rows.size(), 2 * encoder_.size());
  Matrix targets(rows.size(), 1);
  for (int i = 0; i < inputs.rows(); ++i) {
    const std::int64_t row = rows[i];
    encode(data.window(row, 1), data.window(row + 1, 1).first(data.spec.state_size()),
           &inputs(i, 0));
    const Episode& episode = data.episode_of(row);
    const bool ends = episode.terminated && row + 2 == episode.end;
    targets(i, 0) = target_ == Target::reward ? data.rewards[row] : static_cast<float>(ends);
  }
  if (target_ == Target::reward) {
    mean_ = static_cast<float>(targets.cast<double>().mean());
    targets.array() -= mean_;
    scale_ = static_cast<float>(targets.cast<double>().norm() / std::sqrt(rows.size()));
    if (scale_ > 0) targets /= scale_;
  }
  constexpr std::int64_t kUpdates = 12'000;
  nn::Regression regression(mlp_, std::move(inputs), std::move(targets), link_for(target_),
                            kUpdates, rng);
  Metrics unused;
  for (std::int64_t update = 0; update < kUpdates; ++update) regression.step(unused);
  parameters_ = regression.parameters();
}

kernels::MlpPass StepModel::forward(const History& history, ConstRows next) const {
  const int lanes = history.lanes();
  Matrix inputs(lanes, 2 * encoder_.size());
  for (int lane = 0; lane < lanes; ++lane)
    encode(history.row(lane), row_span(next, lane), &inputs(lane, 0));
  kernels::MlpPass pass(mlp_, lanes);
  pass.forward(parameters_.data(), kernels::view_of(inputs), {0, lanes});
  return pass;
}

void StepModel::operator()(const History& history, ConstRows next, std::span<float> out) const {
  const kernels::MlpPass pass = forward(history, next);
  for (int lane = 0; lane < history.lanes(); ++lane) {
    out[lane] =
        mean_ + scale_ * nn::Regression::apply(link_for(target_), pass.outputs().data[lane]);
  }
}

void StepModel::add_slopes(const History& history, const Matrix& next, const Vector& weights,
                           Rows d_row, Matrix& d_next) const {
  const int lanes = history.lanes();
  kernels::MlpPass pass = forward(history, next);
  for (int lane = 0; lane < lanes; ++lane) {
    const float chance = nn::Regression::apply(Link::logistic, pass.outputs().data[lane]);
    pass.d_outputs().data[lane] = weights[lane] * (target_ == Target::reward ? scale_ : -chance);
  }
  kernels::MlpPass::Transposed transposed = pass.make_transposed();
  pass.transpose_weights(parameters_.data(), transposed);
  pass.backward(parameters_.data(), transposed, {0, lanes});
  Matrix d_inputs(2 * encoder_.size(), lanes);
  pass.input_gradient(parameters_.data(), 0, kernels::view_of(d_inputs));
  d_inputs.transposeInPlace();
  const Eigen::Index actions = d_row.cols() - next.cols();
  for (int lane = 0; lane < lanes; ++lane) {
    encoder_.pull_back(history.row(lane), &d_inputs(lane, 0), &d_row(lane, 0));
    std::vector<float> following(history.row(lane).begin(), history.row(lane).end());
    std::ranges::copy(row_span(next, lane), following.begin());
    Eigen::RowVectorXf slopes = Eigen::RowVectorXf::Zero(d_row.cols());
    encoder_.pull_back(following, &d_inputs(lane, encoder_.size()), slopes.data());
    d_next.row(lane) += slopes.head(d_next.cols());
    d_row.row(lane).tail(actions) += slopes.tail(actions);
  }
}

void StepModel::checkpoint(Checkpoint& keep) {
  keep("parameters", std::span<float>(parameters_));
  keep("mean", mean_);
  keep("scale", scale_);
}

}  // namespace inlier
