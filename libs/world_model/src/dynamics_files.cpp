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

}  // namespace inlier
