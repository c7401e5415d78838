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

void read_spread(const kernels::MlpPass& pass, Rows spread) {
  constexpr float kMost = NetworkModel::kMostLogSpread;
  const auto n = static_cast<int>(spread.cols());
  for (int j = 0; j < n; ++j) {
    const Eigen::ArrayXf sizes =
        Eigen::ArrayXf::Map(pass.outputs().row(n + j), spread.rows()).max(-kMost).min(kMost).exp();
    spread.col(j) = sizes;
  }
}

// All but the first layer's weights.
auto after_first_weights(auto& model) {
  return std::span(model.parameters).subspan(model.mlp.hidden.front().bias.offset);
}

auto first_weights(auto& model, int input) {
  const auto all = model.mlp.hidden.front().weights.in(model.parameters.data());
  return std::span(all.row(input), all.cols);
}

}  // namespace

// It borrows from its model.
class NetworkModel::Taped final : public Dynamics {
 public:
  explicit Taped(const NetworkModel& model)
      : model_(model), first_(model.units(), model.linear.blocks().size()) {
    const kernels::MlpPass pass(model.mlp, 1);
    transposed_ = pass.make_transposed();
    pass.transpose_weights(model.parameters.data(), transposed_);
    kernels::transpose(model.mlp.hidden.front().weights.in(model.parameters.data()), first_.view());
  }

  [[nodiscard]] int window() const override { return model_.window(); }
  void predict(const History& history, int first_lane, Rows next) const override {
    if (used_ == passes_.size()) passes_.emplace_back(model_.mlp, static_cast<int>(next.rows()));
    model_.forward(history, first_lane, next, passes_[used_++]);
  }
  void predict_with_spread(const History& history, int first_lane, Rows next,
                           Rows spread) const override {
    predict(history, first_lane, next);
    read_spread(passes_[used_ - 1], spread);
  }
  [[nodiscard]] PullBack pull_back(int /*lanes*/) const override {
    return std::bind_front(&Taped::undo_newest, this);
  }

  void undo_newest(const History& history, const Matrix& d_next, Matrix& d_rows) const {
    const int lanes = history.lanes();
    kernels::MlpPass& pass = passes_.at(--used_);
    for (int j = 0; j < d_next.cols(); ++j)
      Vector::Map(pass.d_outputs().row(j), lanes) = model_.output_scale[j] * d_next.col(j);
    pass.backward(model_.parameters.data(), transposed_, {0, lanes});
    Matrix d_sums(lanes, first_.view().cols);
    kernels::multiply(pass.first_deltas(), first_.view(), view_of(d_sums));
    model_.linear.pull_back(history, d_next, std::move(d_sums), d_rows);
  }

 private:
  const NetworkModel& model_;
  kernels::MlpPass::Transposed transposed_;
  kernels::Table first_;
  mutable std::vector<kernels::MlpPass> passes_;
  mutable std::size_t used_ = 0;
};

NetworkModel::NetworkModel(const Spec& spec, int window, int units)
    : linear(spec, LagBlocks::growing(window, Encoder(spec).size(), kMostFeatures)),
      mlp(linear.blocks().size(), std::array{units, units}, 2 * spec.observation_size()),
      parameters(mlp.size),
      output_scale(Vector::Ones(spec.observation_size())),
      plain_shape_(spec, window) {}

void NetworkModel::forward(const History& history, int first_lane, Rows next,
                           kernels::MlpPass& pass) const {
  const auto lanes = static_cast<int>(next.rows());
  const Matrix sums = linear.encode(history, first_lane, lanes);
  Matrix change = linear.change(view_of(sums));
  pass.forward(parameters.data(), view_of(sums), {0, lanes});
  for (int j = 0; j < change.rows(); ++j)
    change.row(j) += output_scale[j] * Eigen::RowVectorXf::Map(pass.outputs().row(j), lanes);
  linear.advance(history, first_lane, change, next);
}

void NetworkModel::predict(const History& history, int first_lane, Rows next) const {
  kernels::MlpPass pass(mlp, static_cast<int>(next.rows()));
  forward(history, first_lane, next, pass);
}

void NetworkModel::predict_with_spread(const History& history, int first_lane, Rows next,
                                       Rows spread) const {
  kernels::MlpPass pass(mlp, static_cast<int>(next.rows()));
  forward(history, first_lane, next, pass);
  read_spread(pass, spread);
}

Dynamics::PullBack NetworkModel::pull_back(int /*lanes*/) const {
  return [tape = Taped(*this)](const History& history, const Matrix& d_next, Matrix& d_rows) {
    Matrix next(d_next.rows(), d_next.cols());
    tape.predict(history, 0, next);
    tape.undo_newest(history, d_next, d_rows);
  };
}

std::shared_ptr<const Dynamics> NetworkModel::taped() const {
  return std::make_shared<Taped>(*this);
}

NetworkModel::Plain NetworkModel::plain() const {
  const auto inputs = static_cast<int>(plain_shape_.weights.cols());
  Plain result{plain_shape_, {inputs, std::array{units(), units()}, mlp.head.weights.rows}};
  result.parameters.resize(result.mlp.size);
  std::ranges::copy(after_first_weights(*this), after_first_weights(result).begin());
  result.linear.bias = linear.bias;
  for (int input = 0; input < inputs; ++input) {
    const int sum = linear.blocks().sum_of(input);
    if (sum < 0) continue;
    std::ranges::copy(first_weights(*this, sum), first_weights(result, input).begin());
    result.linear.weights.col(input) = linear.weights.col(sum);
  }
  return result;
}

void NetworkModel::take(const Plain& stored) {
  std::ranges::copy(after_first_weights(stored), after_first_weights(*this).begin());
  linear.bias = stored.linear.bias;
  for (int input = 0; input < stored.linear.weights.cols(); ++input) {
    const int sum = linear.blocks().sum_of(input);
    if (sum < 0) continue;
    std::ranges::copy(first_weights(stored, input), first_weights(*this, sum).begin());
    linear.weights.col(sum) = stored.linear.weights.col(input);
  }
}

void NetworkModel::checkpoint(Checkpoint& keep) {
  Plain stored = plain();
  keep("linear", stored.linear);
  keep("parameters", std::span<float>(stored.parameters));
  keep("output_scale", output_scale);
  keep("learned_openings", learned_openings);
  if (keep.restoring()) take(stored);
}

std::map<std::string, std::string> NetworkEnsemble::files() const {
  std::vector<NetworkModel::Plain> plain;
  plain.reserve(members.size());
  std::vector<NamedMatrices> matrices;
  for (const auto& member : members) {
    auto& [linear, mlp, parameters] = plain.emplace_back(member->plain());
    NamedMatrices& own = matrices.emplace_back(linear_matrices(linear));
    own["head_scale"] = as_row(member->output_scale);
    for (const auto& [name, layer] : std::map<std::string, kernels::Layer>{
             {"first", mlp.hidden[0]}, {"second", mlp.hidden[1]}, {"head", mlp.head}}) {
      own[name + "_weights"] = layer.weights.in(parameters.data());
      own[name + "_bias"] = layer.bias.in(parameters.data());
    }
  }
  return corrected_linear_files(
      spec, plain.front().linear, matrices,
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
