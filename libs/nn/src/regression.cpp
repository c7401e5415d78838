#include "inlier/nn/regression.hpp"

#include <algorithm>
#include <array>

namespace inlier::nn {

Vector StrayTargets::weigh(const Matrix& errors, double rate) {
  constexpr double kLeastVariance = 0.01;
  constexpr double kLeastShare = 1e-3;
  const auto m = static_cast<double>(errors.cols());
  const Eigen::ArrayXd squares = errors.rowwise().squaredNorm().cast<double>();
  const Eigen::ArrayXd log_odds = std::log(share / (1 - share)) + squares / (2 * variance) +
                                  m / 2 * std::log(std::numbers::pi * variance / 2);
  const Eigen::ArrayXd chances = 1 / (1 + log_odds.min(30).exp());
  share = std::clamp(std::lerp(share, 1 - chances.mean(), rate), kLeastShare, kMostShare);
  const double seen = (chances * squares).sum() / chances.sum() / m;
  variance = std::max(std::lerp(variance, seen, rate), kLeastVariance);
  return chances.cast<float>();
}

std::int64_t Regression::updates_for(std::int64_t rows) {
  return std::clamp<std::int64_t>(40 * rows / kBatch, 500, 8000);
}

Regression::Regression(const kernels::Mlp& mlp, Matrix inputs, Matrix targets, Link link,
                       std::int64_t updates, Rng rng)
    : inputs_(std::move(inputs)),
      targets_(std::move(targets)),
      link_(link),
      first_weights_(mlp.hidden.front().weights),
      weights_(mlp.size),
      pass_(mlp, kBatch),
      transposed_(pass_.make_transposed()),
      batch_(kBatch, inputs_.cols()),
      rng_(rng),
      total_(updates) {
  mlp.initialise(weights_.values.data(), rng_);
}

float Regression::apply(Link link, float output) {
  if (link == Link::identity) return output;
  return link == Link::logistic ? 1 / (1 + std::exp(-output)) : std::tanh(output);
}

void Regression::step(Metrics& metrics) {
  constexpr double kRate = 3e-3;
  std::array<std::int64_t, kBatch> drawn{};
  for (int i = 0; i < kBatch; ++i) {
    drawn[i] = rng_.index(inputs_.rows());
    batch_.row(i) = inputs_.row(drawn[i]);
  }
  const float* weights = weights_.values.data();
  pass_.forward(weights, kernels::view_of(batch_), {0, kBatch});
  const bool squashed = link_ == Link::tanh || link_ == Link::tanh_with_strays;
  Matrix errors(kBatch, targets_.cols());
  for (int j = 0; j < targets_.cols(); ++j) {
    for (int i = 0; i < kBatch; ++i) {
      const float value = apply(link_, pass_.outputs().row(j)[i]);
      errors(i, j) = value - targets_(drawn[i], j);
      pass_.d_outputs().row(j)[i] = errors(i, j) * (squashed ? 1 - value * value : 1) / kBatch;
    }
  }
  // Until the rule is roughly learned, a target that is hard to fit would pass for a stray one.
  if (link_ == Link::tanh_with_strays && 3 * done_ >= total_) {
    constexpr double kForgetting = 0.05;
    // A few strays hardly move the mean, and may be just the hard part of the rule.
    constexpr double kFew = 0.05;
    const auto least = static_cast<float>(1 - strays_.share / kFew);
    const Vector chances = strays_.weigh(errors, kForgetting).cwiseMax(least);
    for (int j = 0; j < targets_.cols(); ++j)
      Eigen::ArrayXf::Map(pass_.d_outputs().row(j), kBatch) *= chances.array();
  }
  pass_.transpose_weights(weights, transposed_);
  pass_.backward(weights, transposed_, {0, kBatch});
  weights_.begin_step(
      kernels::cosine_rate(kRate, static_cast<double>(done_) / static_cast<double>(total_)));
  pass_.weight_gradient(kernels::view_of(batch_), weights_.gradient.data(), 0, 1,
                        [&](int first, int last) { weights_.apply(first, last); });
  ++done_;
  metrics.add("train/squared_error", errors.array().square().mean());
}

void Regression::keep_inputs(int count) {
  inputs_.rightCols(inputs_.cols() - count).setZero();
  std::fill(first_weights_.in(weights_.values.data()).row(count),
            weights_.values.data() + first_weights_.end(), 0);
}

double Regression::share_within(float reach) {
  constexpr int kBatches = 16;
  int within = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    std::array<std::int64_t, kBatch> drawn{};
    std::ranges::generate(drawn, [&] { return rng_.index(inputs_.rows()); });
    batch_ = inputs_(drawn, Eigen::placeholders::all);
    pass_.forward(weights_.values.data(), kernels::view_of(batch_), {0, kBatch});
    for (int i = 0; i < kBatch; ++i) {
      bool near = true;
      for (int j = 0; j < targets_.cols(); ++j)
        near = near &&
               std::abs(apply(link_, pass_.outputs().row(j)[i]) - targets_(drawn[i], j)) < reach;
      within += near ? 1 : 0;
    }
  }
  return static_cast<double>(within) / (kBatches * kBatch);
}

void Regression::checkpoint(Checkpoint& keep) {
  keep("weights", weights_);
  keep("rng", rng_);
  keep("done", done_);
  if (link_ == Link::tanh_with_strays && (!keep.restoring() || keep.has("strays")))
    keep("strays", strays_);
}

}  // namespace inlier::nn
