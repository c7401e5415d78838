#include "dynamics_files.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inlier/nn/script.hpp"

namespace inlier {
namespace {

constexpr auto kOpening = R"(
def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
    assert observations.dim() == 3 and observations.size(1) == {window} and observations.size(2) == {n}, "expected observations of shape [B, {window}, {n}]"
    assert actions.size() == [observations.size(0), {window}, {inputs}], "expected actions of shape [B, {window}, {inputs}]"
    rows = torch.cat([observations, actions[:, :, {m}:], actions[:, :, :{m}]], 2))";

constexpr auto kCorrectedLinear = R"(
    rows = rows.float()
    values = torch.cat([rows, torch.cos(rows), torch.sin(rows)], -1).index_select(-1, self.dynamics_source)
    encoded = torch.clamp((values - self.dynamics_centre) * self.dynamics_scale, -{most:.1f}, {most:.1f}){correction}
    change = change + torch.matmul(encoded.flatten(1), self.linear_weights.transpose(1, 2)) + self.linear_bias
    result = rows[:, -1, :{n}] + change.mean(0)
    return result - self.turn * torch.floor(result / 6.283185307179586 + 0.5)
)";

}  // namespace

std::map<std::string, std::string> dynamics_files(const Spec& spec, int window,
                                                  const std::string& body, Archive data) {
  const std::string opening =
      fmt::format(fmt::runtime(kOpening), fmt::arg("window", window),
                  fmt::arg("n", spec.observation_size()), fmt::arg("m", spec.action_size()),
                  fmt::arg("inputs", spec.width() - spec.observation_size()));
  nn::Script script{opening + body, std::move(data)};
  script.data.texts = {
      {"export_format", "1"},
      {"columns", Json(spec).dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace)}};
  std::string module = nn::compile(script, window);
  script.data.texts["window"] = std::to_string(window);
  return {{"dynamics.pt", std::move(module)}, {"dynamics.safetensors", script.data.serialise()}};
}

kernels::View as_row(Vector& values) { return {values.data(), 1, static_cast<int>(values.size())}; }

NamedMatrices linear_matrices(LinearModel& model) {
  return {{"linear_weights", kernels::view_of(model.weights)}, {"linear_bias", as_row(model.bias)}};
}

std::map<std::string, std::string> corrected_linear_files(const Spec& spec,
                                                          const LinearModel& shape,
                                                          std::span<const NamedMatrices> members,
                                                          const std::string& correction) {
  Archive data = shape.encoder().weights("dynamics");
  for (const NamedMatrices& member : members) {
    for (const auto& [name, values] : member) {
      Tensor& all = data.tensors[name];
      all.type = Tensor::type_of<float>();
      all.shape = {std::ssize(members), values.rows, values.cols};
      for (int row = 0; row < values.rows; ++row)
        all.bytes += Tensor::of(std::span<const float>(values.row(row), values.cols)).bytes;
    }
  }
  std::vector<float> turn;
  turn.reserve(spec.observations.size());
  for (const Variable& variable : spec.observations)
    turn.push_back(variable.angle ? 2 * std::numbers::pi_v<float> : 0);
  data.tensors["turn"] = Tensor::of(turn);
  const std::string body =
      fmt::format(fmt::runtime(kCorrectedLinear), fmt::arg("n", spec.observation_size()),
                  fmt::arg("most", Encoder::kMostEncoded), fmt::arg("correction", correction));
  return dynamics_files(spec, shape.window(), body, std::move(data));
}

}  // namespace inlier
