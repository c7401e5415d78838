#include "inlier/world_model/lstm_model.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "dynamics_files.hpp"
#include "inlier/core/error.hpp"

namespace inlier {
namespace {

// Members run side by side, along a leading dimension.
constexpr auto kBody = R"(
    hidden = encoded.new_zeros([{members}, encoded.size(0), {units}])
    cell = hidden
    for time in range({window}):
        joined = torch.cat([encoded[:, time].expand([{members}, -1, -1]), hidden], 2)
        gates = torch.baddbmm(self.lstm_bias, joined, self.lstm_weights).chunk(4, 2)
        cell = torch.sigmoid(gates[1]) * cell + torch.sigmoid(gates[0]) * torch.tanh(gates[2])
        hidden = torch.sigmoid(gates[3]) * torch.tanh(cell)
    change = torch.baddbmm(self.head_bias, hidden, self.head_weights.transpose(1, 2)) * self.head_scale)";

NamedMatrices exported_matrices(LstmModel& model) {
  float* parameters = model.parameters.data();
  NamedMatrices all = linear_matrices(model.linear);
  all.insert({{"lstm_weights", model.lstm.gates.weights.in(parameters)},
              {"lstm_bias", model.lstm.gates.bias.in(parameters)},
              {"head_weights", model.lstm.head.weights.in(parameters)},
              {"head_bias", model.lstm.head.bias.in(parameters)},
              {"head_scale", as_row(model.output_scale)}});
  return all;
}

}  // namespace

LstmModel::LstmModel(LinearModel linear_path, int units)
    : linear(std::move(linear_path)),
      lstm(linear.encoder().size(), units, static_cast<int>(linear.bias.size())),
      parameters(lstm.size),
      output_scale(Vector::Ones(linear.bias.size())) {}

bool LstmModel::is_linear() const {
  const std::span head = std::span(parameters).subspan(lstm.head.weights.offset);
  // The first weight nearly always settles it, and a sum takes the rest in vectors.
  return head.front() == 0 && Vector::Map(head.data(), std::ssize(head)).cwiseAbs().sum() == 0;
}

void LstmModel::predict(const History& history, int first_lane, Rows next) const {
  if (is_linear()) return linear.predict(history, first_lane, next);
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

Dynamics::PullBack LstmModel::pull_back(int lanes) const {
  if (is_linear()) return linear.pull_back(lanes);
  return [this, pass = kernels::LstmPass(lstm, window(), lanes, /*for_training=*/true)](
             const History& history, const Matrix& d_next, Matrix& d_rows) mutable {
    using kernels::view_of;
    const Matrix encoded = linear.encode(history, 0, history.lanes());
    Matrix d_encoded = Matrix::Zero(encoded.rows(), encoded.cols());
    const Matrix d_outputs = output_scale.asDiagonal() * d_next.transpose();
    pass.forward(parameters.data(), view_of(encoded));
    pass.input_gradient(parameters.data(), view_of(d_outputs), view_of(d_encoded));
    linear.pull_back(history, d_next, std::move(d_encoded), d_rows);
  };
}

std::map<std::string, std::string> Ensemble::files() const {
  const LstmModel& first = *members.front();
  std::vector<NamedMatrices> matrices;
  matrices.reserve(members.size());
  for (const auto& member : members) matrices.push_back(exported_matrices(*member));
  return corrected_linear_files(
      spec, first.linear, matrices,
      fmt::format(fmt::runtime(kBody), fmt::arg("window", first.window()),
                  fmt::arg("members", members.size()), fmt::arg("units", first.lstm.units)));
}

Ensemble Ensemble::from_export(const Archive& archive) {
  Ensemble ensemble{.spec = Json::parse(archive.text("columns")).get<Spec>()};
  const std::vector<std::int64_t>& head = archive.tensor("head_weights").shape;
  const LinearModel blank(ensemble.spec, std::stoi(archive.text("window")));
  for (int k = 0; k < head.at(0); ++k) {
    LstmModel& member =
        *ensemble.members.emplace_back(std::make_shared<LstmModel>(blank, head.at(2)));
    for (const auto& [name, values] : exported_matrices(member)) {
      const Tensor& all = archive.tensor(name);
      if (all.shape != std::vector<std::int64_t>{head[0], values.rows, values.cols}) {
        throw InputError("the world model's tensor '{}' does not fit its columns and window.",
                         name);
      }
      const std::vector<float> stored = all.values<float>();
      for (int row = 0; row < values.rows; ++row) {
        std::copy_n(&stored[(k * values.rows + row) * values.cols], values.cols, values.row(row));
      }
    }
  }
  return ensemble;
}

void Ensemble::checkpoint(Checkpoint& keep) {
  std::vector<int> shape;
  if (!keep.restoring()) {
    shape = {static_cast<int>(members.size()), members[0]->window(), members[0]->lstm.units,
             static_cast<int>(smoothed.size())};
  }
  keep("spec", spec);
  keep("shape", shape);
  keep("residuals", residuals);
  const auto keep_models = [&](const char* name, auto& models, int count) {
    models.resize(count);
    for (int k = 0; k < count; ++k) {
      if (keep.restoring())
        models[k] = std::make_shared<LstmModel>(LinearModel(spec, shape.at(1)), shape.at(2));
      keep(fmt::format("{}{}", name, k), *models[k]);
    }
  };
  keep_models("member", members, shape.at(0));
  keep_models("smoothed", smoothed, shape.at(3));
}

}  // namespace inlier
