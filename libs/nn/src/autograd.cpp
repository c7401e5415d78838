#include "inlier/nn/autograd.hpp"

#include <numbers>

#include "inlier/kernels/gaussian.hpp"

namespace inlier::nn {
namespace {

std::vector<kernels::Layer> layers_of(const kernels::Mlp& mlp) {
  std::vector<kernels::Layer> layers = mlp.hidden;
  layers.push_back(mlp.head);
  return layers;
}

}  // namespace

torch::Tensor tensor(kernels::ConstView view, torch::Device device) {
  return torch::from_blob(const_cast<float*>(view.data), {view.rows, view.cols}, {view.stride, 1})
      .to(device);
}

Leaves::Leaves(std::span<const kernels::Layer> layers, const float* parameters,
               torch::Device device) {
  for (const kernels::Layer& layer : layers) {
    for (const kernels::Block& block : {layer.weights, layer.bias}) {
      blocks_.push_back(block);
      leaves_.push_back(tensor(block.in(parameters), device).requires_grad_());
    }
  }
}

void Leaves::differentiate(const torch::Tensor& loss, float* gradient) const {
  const std::vector<torch::Tensor> slopes = torch::autograd::grad({loss}, leaves_);
  for (std::size_t i = 0; i < slopes.size(); ++i) tensor(blocks_[i].in(gradient)).copy_(slopes[i]);
}

Network::Network(const kernels::Mlp& mlp, const float* parameters, torch::Device device)
    : Leaves(layers_of(mlp), parameters, device), hidden_layers_(mlp.hidden.size()) {}

torch::Tensor Network::operator()(torch::Tensor inputs) const {
  for (std::size_t i = 0; i < hidden_layers_; ++i) {
    inputs = torch::relu(torch::addmm(bias(i), inputs, weights(i)));
  }
  return torch::addmm(bias(hidden_layers_), inputs, weights(hidden_layers_).t());
}

Squashed squashed_gaussian(const torch::Tensor& head, const torch::Tensor& noise) {
  const std::vector<torch::Tensor> halves = head.chunk(2, 1);
  const torch::Tensor log_deviation =
      halves[1].clamp(kernels::kLeastLogDeviation, kernels::kMostLogDeviation);
  const torch::Tensor raw = halves[0] + log_deviation.exp() * noise;
  const torch::Tensor gaussian =
      -0.5 * noise.square() - log_deviation - 0.5 * std::log(2 * std::numbers::pi);
  // log(1 - tanh(raw)^2), in a form that stays finite where tanh saturates.
  const torch::Tensor stretch = 2 * (std::numbers::ln2 - raw - torch::softplus(-2 * raw));
  return {raw.tanh(), (gaussian - stretch).sum(1)};
}

}  // namespace inlier::nn
