// Defines autograd.hpp and trainable.hpp together, because LibTorch is slow to compile.
#include "inlier/nn/autograd.hpp"

#include <numbers>

#include "inlier/core/error.hpp"
#include "inlier/kernels/gaussian.hpp"
#include "inlier/nn/trainable.hpp"

namespace inlier::nn {
namespace {

std::vector<kernels::Layer> layers_of(const kernels::Mlp& mlp) {
  std::vector<kernels::Layer> layers = mlp.hidden;
  layers.push_back(mlp.head);
  return layers;
}

kernels::Parameters initial_weights(const kernels::Mlp& mlp, Rng rng) {
  kernels::Parameters weights(mlp.size);
  mlp.initialise(weights.values.data(), rng);
  return weights;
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

torch::Tensor to_tensor(ConstRows rows, torch::Device device) {
  return tensor(kernels::view_of(rows)).clone().to(device);
}

void to_rows(const torch::Tensor& values, Rows rows) {
  torch::Tensor place = tensor(kernels::view_of(rows));
  if (values.sizes() != place.sizes()) {
    throw Error("to_rows: a tensor of shape {} does not fit {} rows of {}",
                c10::str(values.sizes()), rows.rows(), rows.cols());
  }
  place.copy_(values.detach());
}

torch::Tensor normal_like(const torch::Tensor& like, Rng& rng) {
  kernels::Table draws(1, static_cast<int>(like.numel()));
  kernels::fill_normal(rng, draws.view());
  return tensor(draws.view()).clone().view(like.sizes()).to(like.device());
}

Trainable::Trainable(int inputs, std::span<const int> hidden, int outputs, Rng rng,
                     torch::Device device)
    : device_(device),
      mlp_(inputs, hidden, outputs),
      weights_(initial_weights(mlp_, rng)),
      trailing_(weights_.values),
      network_(mlp_, weights_.values.data(), device),
      target_(mlp_, trailing_.data(), device) {}

torch::Tensor Trainable::target(const torch::Tensor& inputs) const {
  const torch::NoGradGuard constant;
  return target_(inputs);
}

float Trainable::descend(const torch::Tensor& loss, double rate) {
  const auto value = loss.item<float>();
  if (!std::isfinite(value))
    throw Error("a loss is {}, so training stops. Try a lower rate.", value);
  network_.differentiate(loss, weights_.gradient.data());
  weights_.begin_step(rate);
  weights_.apply();
  network_ = Network(mlp_, weights_.values.data(), device_);
  return value;
}

void Trainable::trail(double tau) {
  auto behind = Vector::Map(trailing_.data(), std::ssize(trailing_));
  behind += static_cast<float>(tau) * (Vector::Map(weights_.values.data(), behind.size()) - behind);
  target_ = Network(mlp_, trailing_.data(), device_);
}

MlpPolicy Trainable::policy(const Spec& spec, Features features) const {
  return {spec, std::move(features), mlp_, weights_.values.data()};
}

void Trainable::checkpoint(Checkpoint& keep) {
  keep("weights", weights_);
  keep("target", std::span<float>(trailing_));
  network_ = Network(mlp_, weights_.values.data(), device_);
  target_ = Network(mlp_, trailing_.data(), device_);
}

}  // namespace inlier::nn
