#include "inlier/world_model/lstm_model.hpp"

#include <fmt/format.h>

#include "inlier/nn/deployed.hpp"
#include "inlier/nn/mlp_policy.hpp"

namespace inlier {
namespace {

// Members run side by side, along a leading dimension.
constexpr auto kForward = R"(
def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
    assert observations.dim() == 3 and observations.size(1) == {window} and observations.size(2) == {n}, "expected observations of shape [B, {window}, {n}]"
    assert actions.size() == [observations.size(0), {window}, {inputs}], "expected actions of shape [B, {window}, {inputs}]"
    rows = torch.cat([observations, actions[:, :, {m}:], actions[:, :, :{m}]], 2).float()
    encoded = self.dynamics_encode(rows)
    hidden = encoded.new_zeros([{members}, encoded.size(0), {units}])
    cell = hidden
    for time in range({window}):
        joined = torch.cat([encoded[:, time].expand([{members}, -1, -1]), hidden], 2)
        gates = torch.baddbmm(self.lstm_bias, joined, self.lstm_weights).chunk(4, 2)
        cell = torch.sigmoid(gates[1]) * cell + torch.sigmoid(gates[0]) * torch.tanh(gates[2])
        hidden = torch.sigmoid(gates[3]) * torch.tanh(cell)
    change = torch.baddbmm(self.head_bias, hidden, self.head_weights.transpose(1, 2)) * self.head_scale
    change = change + torch.matmul(encoded.flatten(1), self.linear_weights.transpose(1, 2)) + self.linear_bias
    result = rows[:, -1, :{n}] + change.mean(0)
    return result - self.turn * torch.floor(result / 6.283185307179586 + 0.5)
)";

}  // namespace

LstmModel::LstmModel(LinearModel linear_path, int units)
    : linear(std::move(linear_path)),
      lstm(linear.encoder().size(), units, static_cast<int>(linear.bias.size())),
      parameters(lstm.size),
      output_scale(Vector::Ones(linear.bias.size())) {}

void LstmModel::predict(const History& history, int first_lane, Rows next) const {
  constexpr int kBlock = 24;  // Lanes at a time, so that their gates stay in the nearest cache.
  const auto lanes = static_cast<int>(next.rows());
  const Matrix encoded = linear.encode(history, first_lane, lanes);
  Matrix change = linear.change(kernels::view_of(encoded));
  kernels::LstmPass pass(lstm, window(), std::min(lanes, kBlock), /*for_training=*/false);
  for (int first = 0; first < lanes; first += kBlock) {
    const int count = std::min(kBlock, lanes - first);
    const kernels::ConstView outputs =
        pass.forward(parameters.data(), kernels::view_of(encoded).slice_rows(first, count));
    for (int j = 0; j < outputs.rows; ++j) {
      for (int i = 0; i < count; ++i) change(j, first + i) += output_scale[j] * outputs.row(j)[i];
    }
  }
  linear.advance(history, first_lane, change, next);
}

void LstmModel::checkpoint(Checkpoint& keep) {
  keep("linear", linear);
  keep("parameters", std::span<float>(parameters));
  keep("output_scale", output_scale);
}

Script Ensemble::script() const {
  const LstmModel& first = *members.front();
  Script script{
      fmt::format(fmt::runtime(kForward), fmt::arg("window", first.window()),
                  fmt::arg("n", spec.observation_size()), fmt::arg("m", spec.action_size()),
                  fmt::arg("inputs", spec.width() - spec.observation_size()),
                  fmt::arg("members", members.size()), fmt::arg("units", first.lstm.units))};
  const auto stack = [&](const std::string& name, const Tensor& one) {
    Tensor& all = script.data.tensors[name];
    all.type = one.type;
    all.shape = {std::ssize(members), one.shape[0], one.shape[1]};
    all.bytes += one.bytes;
  };
  for (const auto& member : members) {
    const float* parameters = member->parameters.data();
    stack("lstm_weights", nn::tensor_of(parameters, member->lstm.gates.weights));
    stack("lstm_bias", nn::tensor_of(parameters, member->lstm.gates.bias));
    stack("head_weights", nn::tensor_of(parameters, member->lstm.head.weights));
    stack("head_bias", nn::tensor_of(parameters, member->lstm.head.bias));
    stack("head_scale", Tensor::of(Matrix(member->output_scale.transpose())));
    stack("linear_weights", Tensor::of(member->linear.weights));
    stack("linear_bias", Tensor::of(Matrix(member->linear.bias.transpose())));
  }
  std::vector<float> turn;
  turn.reserve(spec.observations.size());
  for (const Variable& variable : spec.observations) {
    turn.push_back(variable.angle ? 2 * std::numbers::pi_v<float> : 0);
  }
  script.data.tensors["turn"] = Tensor::of(turn);
  script.include(first.linear.encoder().script("dynamics"));
  nn::describe_export(script, spec);
  return script;
}

void Ensemble::checkpoint(Checkpoint& keep) {
  std::vector<int> shape;
  if (!keep.restoring()) {
    shape = {static_cast<int>(members.size()), members[0]->window(), members[0]->lstm.units};
  }
  keep("spec", spec);
  keep("shape", shape);
  keep("residuals", residuals);
  if (keep.restoring()) {
    members.resize(shape.at(0));
    for (auto& member : members) {
      member = std::make_shared<LstmModel>(LinearModel(spec, shape.at(1)), shape.at(2));
    }
  }
  for (std::size_t k = 0; k < members.size(); ++k) keep(fmt::format("member{}", k), *members[k]);
}

}  // namespace inlier
