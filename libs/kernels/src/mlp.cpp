#include "inlier/kernels/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inlier/kernels/products.hpp"

namespace inlier::kernels {

Layer Layer::append(int& size, int rows, int cols, int outputs) {
  const Block weights{size, rows, cols};
  const Block bias{weights.end(), 1, outputs};
  size = bias.end();
  return {weights, bias};
}

void Layer::randomise(float* parameters, double bound, Rng& rng) const {
  for (const View values : {weights.in(parameters), bias.in(parameters)}) {
    for (int row = 0; row < values.rows; ++row) {
      std::generate_n(values.row(row), values.cols,
                      [&] { return static_cast<float>(rng.uniform(-bound, bound)); });
    }
  }
}

Mlp::Mlp(int inputs, std::span<const int> widths, int outputs) {
  for (const int width : widths) {
    hidden.push_back(Layer::append(size, inputs, width, width));
    inputs = width;
  }
  head = Layer::append(size, outputs, inputs, outputs);
}

void Mlp::initialise(float* parameters, Rng& rng) const {
  for (const Layer& layer : hidden) {
    layer.randomise(parameters, 1 / std::sqrt(layer.weights.rows), rng);
  }
  head.randomise(parameters, 1 / std::sqrt(head.weights.cols), rng);
}

Range Range::piece(int total, int part, int parts) {
  // Cut between cache lines, so that each number keeps its lane and is rounded as it is uncut.
  const auto start = [&](int at) {
    return at == parts ? total : total * at / parts / kLine * kLine;
  };
  return {start(part), start(part + 1) - start(part)};
}

MlpPass::MlpPass(Mlp mlp, int batch, Precision precision)
    : mlp_(std::move(mlp)),
      precision_(precision),
      outputs_(mlp_.head.bias.cols, batch),
      d_outputs_(outputs_) {
  for (const Layer& layer : mlp_.hidden) activations_.emplace_back(batch, layer.bias.cols);
  deltas_ = activations_;
}

void MlpPass::forward(const float* parameters, ConstView inputs, Range samples) {
  ConstView below = inputs.slice_rows(samples.first, samples.count);
  for (std::size_t i = 0; i < mlp_.hidden.size(); ++i) {
    const Layer& layer = mlp_.hidden[i];
    const View above = activations_[i].view().slice_rows(samples.first, samples.count);
    multiply(below, layer.weights.in(parameters), above,
             {.bias = parameters + layer.bias.offset, .relu = true, .precision = precision_of(i)});
    below = above;
  }
  dots(mlp_.head.weights.in(parameters), below, parameters + mlp_.head.bias.offset,
       outputs_.view().slice_cols(samples.first, samples.count));
}

MlpPass::Transposed MlpPass::make_transposed() const {
  Transposed transposed(mlp_.hidden.size());
  for (std::size_t i = 1; i < transposed.size(); ++i) {
    transposed[i] = Table(mlp_.hidden[i].weights.cols, mlp_.hidden[i].weights.rows);
  }
  return transposed;
}

void MlpPass::transpose_weights(const float* parameters, Transposed& transposed) const {
  for (std::size_t i = 1; i < transposed.size(); ++i) {
    transpose(mlp_.hidden[i].weights.in(parameters), transposed[i].view());
  }
}

void MlpPass::backward(const float* parameters, const Transposed& transposed, Range samples) {
  const auto rows = [&](Table& table) {
    return table.view().slice_rows(samples.first, samples.count);
  };
  multiply_transposed(d_outputs_.view().slice_cols(samples.first, samples.count),
                      mlp_.head.weights.in(parameters), rows(deltas_.back()),
                      {.gate = rows(activations_.back())});
  for (std::size_t i = deltas_.size() - 1; i > 0; --i) {
    multiply(rows(deltas_[i]), transposed[i].view(), rows(deltas_[i - 1]),
             {.gate = rows(activations_[i - 1]), .precision = precision_});
  }
}

Range MlpPass::hidden_gradient(int layer, ConstView inputs, float* gradient, int part, int parts,
                               bool accumulate) const {
  const auto& [weights, bias] = mlp_.hidden[layer];
  const ConstView below = layer == 0 ? inputs : activations_[layer - 1].view();
  const Range rows = Range::piece(weights.rows, part, parts);
  multiply_transposed(below.slice_cols(rows.first, rows.count), deltas_[layer].view(),
                      weights.in(gradient).slice_rows(rows.first, rows.count),
                      {.accumulate = accumulate, .precision = precision_of(layer)});
  const bool last = part == parts - 1;
  if (last) sum_rows(deltas_[layer].view(), gradient + bias.offset, accumulate);
  return {weights.offset + rows.first * weights.stride(),
          (rows.count + (last ? 1 : 0)) * weights.stride()};
}

void MlpPass::head_gradient(float* gradient, bool accumulate) const {
  const ConstView slopes = d_outputs_.view();
  multiply(slopes, activations_.back().view(), mlp_.head.weights.in(gradient),
           {.accumulate = accumulate});
  for (int j = 0; j < slopes.rows; ++j) {
    float& bias = gradient[mlp_.head.bias.offset + j];
    bias = std::reduce(slopes.row(j), slopes.row(j) + slopes.cols, accumulate ? bias : 0.0F);
  }
}

void MlpPass::add_weight_gradient(ConstView inputs, float* gradient) const {
  for (int layer = 0; layer < std::ssize(mlp_.hidden); ++layer)
    hidden_gradient(layer, inputs, gradient, 0, 1, /*accumulate=*/true);
  head_gradient(gradient, /*accumulate=*/true);
}

void MlpPass::input_gradient(const float* parameters, int first, View out) const {
  dots(mlp_.hidden[0].weights.in(parameters).slice_rows(first, out.rows),
       deltas_[0].view().slice_rows(0, out.cols), nullptr, out);
}

void MlpPass::keep(std::span<const int> samples) {
  for (Table& table : activations_) {
    const View rows = table.view();
    for (int to = 0; to < std::ssize(samples); ++to) {
      if (samples[to] != to) std::copy_n(rows.row(samples[to]), rows.cols, rows.row(to));
    }
  }
}

}  // namespace inlier::kernels
