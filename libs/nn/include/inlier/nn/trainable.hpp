#pragma once

#include "inlier/kernels/adam.hpp"
#include "inlier/nn/autograd.hpp"
#include "inlier/nn/mlp_policy.hpp"

/// What an agent written with autograd needs. It brings in LibTorch.
namespace inlier::nn {

/// A copy of any rows or column, as a float32 [rows, columns].
torch::Tensor to_tensor(ConstRows rows, torch::Device device = torch::kCPU);
/// Writes a tensor into rows of the same shape.
void to_rows(const torch::Tensor& values, Rows rows);

/// Standard normal draws, of the shape and on the device of `like`. LibTorch's own generator is in
/// no checkpoint, so a run that used it could be neither repeated nor resumed.
torch::Tensor normal_like(const torch::Tensor& like, Rng& rng);

/// A ReLU network, with its Adam optimiser and a target copy that trails it.
class Trainable {
 public:
  Trainable(int inputs, std::span<const int> hidden, int outputs, Rng rng,
            torch::Device device = torch::kCPU);
  Trainable(const Trainable&) = delete;
  Trainable& operator=(const Trainable&) = delete;

  /// [B, in] to [B, out], with gradients by the weights and by the inputs.
  torch::Tensor operator()(const torch::Tensor& inputs) const { return network_(inputs); }
  /// The same by the target copy, without gradients.
  [[nodiscard]] torch::Tensor target(const torch::Tensor& inputs) const;

  /// One Adam step down `loss`, for this network alone. Returns the loss, and throws Error, having
  /// changed nothing, if it is not finite. It frees the graph, so build each loss afresh.
  float descend(const torch::Tensor& loss, double rate);
  /// Moves the target copy the share `tau` of the way to the weights.
  void trail(double tau);

  /// The exportable policy tanh(network(features)). It sees the weights as they change.
  [[nodiscard]] MlpPolicy policy(const Spec& spec, Features features) const;

  void checkpoint(Checkpoint& keep);

 private:
  torch::Device device_;
  kernels::Mlp mlp_;
  kernels::Parameters weights_;
  kernels::Buffer trailing_;
  // Over those two buffers. A GPU holds copies, so each is made anew when its buffer changes.
  Network network_;
  Network target_;
};

}  // namespace inlier::nn
