#include "inlier/world_model/network_model.hpp"

#include <fmt/format.h>

#include <array>

#include "dynamics_files.hpp"
#include "inlier/kernels/products.hpp"

namespace inlier {
namespace {

using kernels::view_of;

constexpr auto kBody = R"(
    inputs = encoded.flatten(1)
    hidden = torch.relu(torch.matmul(inputs, self.first_weights) + self.first_bias)
    hidden = torch.relu(torch.matmul(hidden, self.second_weights) + self.second_bias)
    change = (torch.matmul(hidden, self.head_weights.transpose(1, 2)) + self.head_bias)[:, :, :{n}] * self.head_scale)";

}  // namespace

NetworkModel::NetworkModel(const Spec& spec, int window, int units)
    : linear(spec, window),
      mlp(static_cast<int>(linear.weights.cols()), std::array{units, units},
          2 * spec.observation_size()),
      parameters(mlp.size),
      output_scale(Vector::Ones(spec.observation_size())) {}

kernels::MlpPass NetworkModel::forward(const History& history, int first_lane, Rows next) const {
  const auto lanes = static_cast<int>(next.rows());
  const Matrix encoded = linear.encode(history, first_lane, lanes);
  Matrix change = linear.change(view_of(encoded));
  kernels::MlpPass pass(mlp, lanes);
  pass.forward(parameters.data(), view_of(encoded), {0, lanes});
  for (int j = 0; j < change.rows(); ++j)
    change.row(j) += output_scale[j] * Eigen::RowVectorXf::Map(pass.outputs().row(j), lanes);
  linear.advance(history, first_lane, change, next);
  return pass;
}

void NetworkModel::predict(const History& history, int first_lane, Rows next) const {
  std::ignore = forward(history, first_lane, next);
}

void NetworkModel::predict_with_spread(const History& history, int first_lane, Rows next,
                                       Rows spread) const {
  const kernels::MlpPass pass = forward(history, first_lane, next);
  const auto n = static_cast<int>(next.cols());
  for (int j = 0; j < n; ++j) {
    const auto logs = Eigen::ArrayXf::Map(pass.outputs().row(n + j), next.rows());
    spread.col(j) = logs.max(-kMostLogSpread).min(kMostLogSpread).exp();
  }
}

Dynamics::PullBack NetworkModel::pull_back(int lanes) const {
  kernels::MlpPass pass(mlp, lanes);
  kernels::MlpPass::Transposed transposed = pass.make_transposed();
  pass.transpose_weights(parameters.data(), transposed);
  kernels::Table first(units(), static_cast<int>(linear.weights.cols()));
  kernels::transpose(mlp.hidden.front().weights.in(parameters.data()), first.view());
  return [=, this](const History& history, const Matrix& d_next, Matrix& d_rows) mutable {
    const Matrix encoded = linear.encode(history, 0, lanes);
    pass.forward(parameters.data(), view_of(encoded), {0, lanes});
    for (int j = 0; j < d_next.cols(); ++j)
      Vector::Map(pass.d_outputs().row(j), lanes) = output_scale[j] * d_next.col(j);
    pass.backward(parameters.data(), transposed, {0, lanes});
    Matrix d_encoded(lanes, encoded.cols());
    kernels::multiply(pass.first_deltas(), first.view(), view_of(d_encoded));
    linear.pull_back(history, d_next, std::move(d_encoded), d_rows);
  };
}

void NetworkModel::checkpoint(Checkpoint& keep) {
  keep("linear", linear);
  keep("parameters", std::span<float>(parameters));
  keep("output_scale", output_scale);
  keep("learned_openings", learned_openings);
}

std::map<std::string, std::string> NetworkEnsemble::files() const {
  std::vector<NamedMatrices> matrices;
  for (const auto& member : members) {
    NamedMatrices& own = matrices.emplace_back(linear_matrices(member->linear));
    own["head_scale"] = as_row(member->output_scale);
    const kernels::Mlp& mlp = member->mlp;
    for (const auto& [name, layer] : std::map<std::string, kernels::Layer>{
             {"first", mlp.hidden[0]}, {"second", mlp.hidden[1]}, {"head", mlp.head}}) {
      own[name + "_weights"] = layer.weights.in(member->parameters.data());
      own[name + "_bias"] = layer.bias.in(member->parameters.data());
    }
  }
  return corrected_linear_files(
      spec, members.front()->linear, matrices,
      fmt::format(fmt::runtime(kBody), fmt::arg("n", spec.observation_size())));
}

void NetworkEnsemble::checkpoint(Checkpoint& keep) {
  std::array<int, 3> shape{};
  if (!keep.restoring())
    shape = {static_cast<int>(members.size()), members[0]->window(), members[0]->units()};
  keep("spec", spec);
  keep("shape", std::span<int>(shape));
  keep("residuals", residuals);
  members.resize(shape[0]);
  for (int k = 0; k < shape[0]; ++k) {
    if (keep.restoring()) members[k] = std::make_shared<NetworkModel>(spec, shape[1], shape[2]);
    keep(fmt::format("member{}", k), *members[k]);
  }
}

}  // namespace inlier
