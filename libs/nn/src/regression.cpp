#include "inlier/nn/regression.hpp"

#include <algorithm>
#include <array>

namespace inlier::nn {

std::int64_t Regression::updates_for(std::int64_t rows) {
  return std::clamp<std::int64_t>(40 * rows / kBatch, 500, 8000);
}

Regression::Regression(const kernels::Mlp& mlp, Matrix inputs, Matrix targets, Link link,
                       std::int64_t updates, Rng rng)
    : inputs_(std::move(inputs)),
      targets_(std::move(targets)),
      link_(link),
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
  return link == Link::tanh ? std::tanh(output) : 1 / (1 + std::exp(-output));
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
  double squares = 0;
  for (int j = 0; j < targets_.cols(); ++j) {
    for (int i = 0; i < kBatch; ++i) {
      const float value = apply(link_, pass_.outputs().row(j)[i]);
      const float error = value - targets_(drawn[i], j);
      pass_.d_outputs().row(j)[i] = error * (link_ == Link::tanh ? 1 - value * value : 1) / kBatch;
      squares += error * error;
    }
  }
  pass_.transpose_weights(weights, transposed_);
  pass_.backward(weights, transposed_, {0, kBatch});
  weights_.begin_step(
      kernels::cosine_rate(kRate, static_cast<double>(done_) / static_cast<double>(total_)));
  pass_.weight_gradient(kernels::view_of(batch_), weights_.gradient.data(), 0, 1,
                        [&](int first, int last) { weights_.apply(first, last); });
  ++done_;
  metrics.add("train/squared_error", squares / static_cast<double>(kBatch * targets_.cols()));
}

void Regression::checkpoint(Checkpoint& keep) {
  keep("weights", weights_);
  keep("rng", rng_);
  keep("done", done_);
}

}  // namespace inlier::nn
