#include "inlier/nn/mlp_policy.hpp"

#include <fmt/format.h>

#include "inlier/core/error.hpp"

namespace inlier::nn {
namespace {

std::map<std::string, kernels::Block> named_blocks(const kernels::Mlp& mlp, int actions) {
  kernels::Layer head = mlp.head;
  head.weights.rows = head.bias.cols = actions;
  std::map<std::string, kernels::Block> blocks = {{"policy_head", head.weights},
                                                  {"policy_head_bias", head.bias}};
  for (std::size_t i = 0; i < mlp.hidden.size(); ++i) {
    blocks[fmt::format("policy_weights{}", i)] = mlp.hidden[i].weights;
    blocks[fmt::format("policy_bias{}", i)] = mlp.hidden[i].bias;
  }
  return blocks;
}

}  // namespace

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

graph::Value MlpPolicy::describe(graph::Value rows) const {
  Archive weights = features_.weights();
  auto& tensors = weights.tensors;
  for (const auto& [name, block] : named_blocks(mlp_, static_cast<int>(scale_.centre.size()))) {
    tensors[name] = Tensor::of(Matrix(Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(
        parameters_ + block.offset, block.rows, block.cols, Eigen::OuterStride<>(block.stride()))));
  }
  tensors["policy_centre"] = Tensor::of(scale_.centre);
  tensors["policy_reach"] = Tensor::of(scale_.reach);
  rows.graph().add_weights(weights);
  return describe_trained(rows);
}

graph::Value MlpPolicy::describe_trained(graph::Value rows) {
  graph::Graph& graph = rows.graph();
  const graph::Value head = graph.weight("policy_head").transposed();
  graph::Value values = Features::describe(rows, rows.cols() - head.cols());
  for (int i = 0; graph.weights().tensors.contains(fmt::format("policy_weights{}", i)); ++i) {
    values = matmul(values, graph.weight(fmt::format("policy_weights{}", i)));
    values = max(values + graph.weight(fmt::format("policy_bias{}", i)), 0.0);
  }
  values = matmul(values, head);
  values = tanh(values + graph.weight("policy_head_bias"));
  values = values * graph.weight("policy_reach");
  return values + graph.weight("policy_centre");
}

std::optional<PolicyWeights> PolicyWeights::of(const graph::Graph& policy) {
  const Archive& data = policy.weights();
  std::vector<int> widths;
  for (std::string name;
       data.tensors.contains(name = fmt::format("policy_weights{}", widths.size()));) {
    widths.push_back(static_cast<int>(data.tensor(name).shape.at(1)));
  }
  if (widths.empty()) return std::nullopt;
  // A graph holds each operation once, so the plain network is there if describing it adds none.
  graph::Graph copy = policy;
  const graph::Function& act = policy.function("act");
  if (MlpPolicy::describe_trained({copy, act.inputs.at(0)}).id() != act.outputs.at(0))
    return std::nullopt;
  const auto actions = static_cast<int>(data.tensor("policy_head").shape.at(0));
  PolicyWeights weights{
      {static_cast<int>(data.tensor("policy_weights0").shape[0]), widths, actions}};
  weights.values.resize(weights.mlp.size);
  for (const auto& [name, block] : named_blocks(weights.mlp, actions)) {
    const std::vector<float> stored = data.tensor(name).values<float>();
    if (std::ssize(stored) != block.rows * block.cols)
      throw Error("the tensor '{}' has the wrong shape", name);
    for (int row = 0; row < block.rows; ++row) {
      std::copy_n(&stored[row * block.cols], block.cols, block.in(weights.values.data()).row(row));
    }
  }
  return weights;
}

void hidden_key(Keys& key, std::vector<int>& widths) {
  key("hidden", widths, "The widths of the hidden layers").at_least(1).at_most(4096);
  if (widths.empty() || widths.size() > 8) {
    throw InputError("{}: give from 1 to 8 widths, such as [64, 64].", key.path_of("hidden"));
  }
}

}  // namespace inlier::nn
