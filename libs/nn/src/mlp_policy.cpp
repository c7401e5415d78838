#include "inlier/nn/mlp_policy.hpp"

#include <fmt/format.h>

#include "inlier/core/error.hpp"

namespace inlier::nn {

MlpPolicy::MlpPolicy(const Spec& spec, Features features, kernels::Mlp mlp, const float* parameters)
    : features_(std::move(features)),
      scale_(spec),
      mlp_(std::move(mlp)),
      parameters_(parameters),
      inputs_(1, features_.size()),
      pass_(mlp_, 1) {}

void MlpPolicy::act(const History& history, Rows actions) {
  const int lanes = history.lanes();
  if (inputs_.rows() != lanes) {
    inputs_.resize(lanes, features_.size());
    pass_ = kernels::MlpPass(mlp_, lanes);
  }
  features_.encode(history, inputs_);
  pass_.forward(parameters_, kernels::view_of(inputs_), {0, lanes});
  for (int j = 0; j < actions.cols(); ++j) {
    for (int lane = 0; lane < lanes; ++lane) {
      actions(lane, j) = scale_.to_plant(j, std::tanh(pass_.outputs().row(j)[lane]));
    }
  }
}

Script MlpPolicy::script() const {
  Script script{R"(
def policy_act(self, states: Tensor, actions: Tensor) -> Tensor:
    values = self.features_of(states, actions)
)"};
  auto& tensors = script.data.tensors;
  for (std::size_t i = 0; i < mlp_.hidden.size(); ++i) {
    script.source += fmt::format(
        "    values = torch.relu(torch.addmm(self.policy_bias{0}, values, "
        "self.policy_weights{0}))\n",
        i);
    tensors[fmt::format("policy_weights{}", i)] = tensor_of(parameters_, mlp_.hidden[i].weights);
    tensors[fmt::format("policy_bias{}", i)] = tensor_of(parameters_, mlp_.hidden[i].bias);
  }
  script.source +=
      "    values = torch.addmm(self.policy_head_bias, values, self.policy_head.t())\n"
      "    return self.policy_centre + self.policy_reach * torch.tanh(values)\n";
  kernels::Layer head = mlp_.head;
  head.weights.rows = head.bias.cols = static_cast<int>(scale_.centre.size());
  tensors["policy_head"] = tensor_of(parameters_, head.weights);
  tensors["policy_head_bias"] = tensor_of(parameters_, head.bias);
  tensors["policy_centre"] = Tensor::of(scale_.centre);
  tensors["policy_reach"] = Tensor::of(scale_.reach);
  script.include(features_.script());
  return script;
}

void hidden_key(Keys& key, std::vector<int>& widths) {
  key("hidden", widths, "The widths of the hidden layers").at_least(1).at_most(4096);
  if (widths.empty() || widths.size() > 8) {
    throw InputError("{}: give from 1 to 8 widths, such as [64, 64].", key.path_of("hidden"));
  }
}

Tensor tensor_of(const float* parameters, const kernels::Block& block) {
  return Tensor::of(Matrix(Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(
      parameters + block.offset, block.rows, block.cols, Eigen::OuterStride<>(block.stride()))));
}

}  // namespace inlier::nn
