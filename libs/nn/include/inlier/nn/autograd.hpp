#pragma once

// Brings in LibTorch: include it from few sources.
#include <torch/csrc/autograd/autograd.h>
#include <torch/types.h>

#include <span>
#include <vector>

#include "inlier/kernels/mlp.hpp"

/// Lets LibTorch's autograd work on our flat buffers, which checkpoints, Adam and export then
/// serve. On a GPU the weights are copied over for each update, and the gradient is copied back.
namespace inlier::nn {

/// Shares the memory on the CPU, and copies it to another device.
torch::Tensor tensor(kernels::ConstView view, torch::Device device = torch::kCPU);

/// The weights and biases of some layers, as leaves of an autograd graph.
class Leaves {
 public:
  Leaves(std::span<const kernels::Layer> layers, const float* parameters, torch::Device device);

  [[nodiscard]] const torch::Tensor& weights(std::size_t layer) const { return leaves_[2 * layer]; }
  [[nodiscard]] const torch::Tensor& bias(std::size_t layer) const {
    return leaves_[2 * layer + 1];
  }

  /// Writes the derivative of `loss` by these leaves into a flat buffer.
  void differentiate(const torch::Tensor& loss, float* gradient) const;

 private:
  std::vector<kernels::Block> blocks_;
  std::vector<torch::Tensor> leaves_;
};

/// An Mlp as a differentiable function. Make one for each update.
class Network : public Leaves {
 public:
  Network(const kernels::Mlp& mlp, const float* parameters, torch::Device device = torch::kCPU);

  /// [B, in] to [B, out]
  torch::Tensor operator()(torch::Tensor inputs) const;

 private:
  std::size_t hidden_layers_;
};

struct Squashed {
  torch::Tensor action;           ///< [B, m], in [-1, 1]
  torch::Tensor log_probability;  ///< [B]
};

/// head: [B, 2m], means and then log deviations. noise: [B, m], standard normal.
Squashed squashed_gaussian(const torch::Tensor& head, const torch::Tensor& noise);

}  // namespace inlier::nn
