#include "inlier/agents/choice_policy.hpp"

#include <fmt/format.h>

namespace inlier {
namespace {

using graph::Value;
using Network = ChoicePolicy::Network;
using Strided = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>;

int inputs_of(const Network& network) { return network.mlp.hidden.front().weights.rows; }

// [lanes, count]
Matrix outputs_of(const Network& network, ConstRows inputs, int count) {
  const auto lanes = static_cast<int>(inputs.rows());
  kernels::MlpPass pass(network.mlp, lanes);
  pass.forward(network.parameters, kernels::view_of(inputs).slice_cols(0, inputs_of(network)),
               {0, lanes});
  return Strided(pass.outputs().data, count, lanes, Eigen::OuterStride<>(pass.outputs().stride))
      .transpose();
}

Value outputs_of(const Network& network, Value inputs, int count, const std::string& name) {
  const auto weight = [&](kernels::Block block, const std::string& part) {
    const Matrix values = Strided(network.parameters + block.offset, block.rows, block.cols,
                                  Eigen::OuterStride<>(block.stride()));
    inputs.graph().add_weights({{{name + part, Tensor::of(values)}}});
    return inputs.graph().weight(name + part);
  };
  Value values = inputs.middle_cols(0, inputs_of(network));
  for (std::size_t i = 0; i < network.mlp.hidden.size(); ++i) {
    values = matmul(values, weight(network.mlp.hidden[i].weights, fmt::format("_weights{}", i)));
    values = max(values + weight(network.mlp.hidden[i].bias, fmt::format("_bias{}", i)), 0.0);
  }
  kernels::Layer head = network.mlp.head;
  head.weights.rows = head.bias.cols = count;
  values = matmul(values, weight(head.weights, "_head").transposed());
  return values + weight(head.bias, "_head_bias");
}

}  // namespace

ChoicePolicy::ChoicePolicy(Choices choices, Network amounts, std::vector<Network> scorers)
    : choices_(std::move(choices)), amounts_(std::move(amounts)), scorers_(std::move(scorers)) {}

void ChoicePolicy::act(const History& history, Rows actions) {
  const int amounts = choices_.amounts();
  Matrix inputs(history.lanes(), choices_.features() + amounts);
  choices_.encode(history, inputs.leftCols(choices_.features()));
  if (amounts > 0) inputs.rightCols(amounts) = outputs_of(amounts_, inputs, amounts).array().tanh();
  Matrix scores = Matrix::Zero(history.lanes(), choices_.options());
  for (const Network& scorer : scorers_) scores += outputs_of(scorer, inputs, choices_.options());
  std::vector<float> choice;
  for (int lane = 0; lane < history.lanes(); ++lane) {
    const std::span<const float> own = row_span(inputs, lane);
    choice.assign(own.end() - amounts, own.end());
    for (const auto& [first, count] : choices_.groups()) {
      int best = -1;
      for (int option = first; option < first + count; ++option) {
        if (choices_.forbids(own, option)) continue;
        if (best < 0 || scores(lane, option) > scores(lane, best)) best = option;
      }
      choice.push_back(static_cast<float>(best));
    }
    choices_.to_plant(choice, row_span(actions, lane));
  }
}

Value ChoicePolicy::describe(Value rows) const {
  const Value features = choices_.describe_features(rows);
  std::optional<Value> amounts;
  if (choices_.amounts() > 0)
    amounts = tanh(outputs_of(amounts_, features, choices_.amounts(), "amounts"));
  const Value inputs = amounts ? graph::beside({features, *amounts}) : features;
  const auto scores_of = [&](std::size_t k) {
    return outputs_of(scorers_.at(k), inputs, choices_.options(), fmt::format("scorer{}", k));
  };
  Value scores = scores_of(0);
  for (std::size_t k = 1; k < scorers_.size(); ++k) scores = scores + scores_of(k);
  return choices_.describe_best(features, scores, amounts);
}

}  // namespace inlier
