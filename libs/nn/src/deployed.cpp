#include "inlier/nn/deployed.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "inlier/core/features.hpp"

namespace inlier::nn {
namespace {

// The history is empty between reset() and the next call. A reading that is not finite is replaced:
// in forward() by the one before, and in act() by the logged mean.
constexpr auto kPolicy = R"(
def reset(self) -> None:
    self.past_states = self.past_states.new_zeros([0])
    self.past_actions = self.past_actions.new_zeros([0])

def checked(self, observation: Tensor) -> Tensor:
    assert observation.dim() == 2 and observation.size(1) == {states}, "expected observations of shape [B, {states}]"
    return observation.detach().float()

def act(self, observations: Tensor, actions: Tensor) -> Tensor:
    assert observations.dim() == 3 and observations.size(1) == {window} and observations.size(2) == {states}, "expected observations of shape [B, {window}, {states}]"
    assert actions.size() == [observations.size(0), {window} - 1, {actions}], "expected actions of shape [B, {window} - 1, {actions}]"
    states = observations.float()
    states = torch.where(torch.isfinite(states), states, self.state_mean)
    applied = actions.float()
    applied = torch.where(torch.isfinite(applied), applied, self.action_mean)
    chosen = self.policy_act(states, applied)
    chosen = torch.where(torch.isfinite(chosen), chosen, self.action_mean)
    return torch.minimum(torch.maximum(chosen, self.action_low), self.action_high)

def forward(self, observation: Tensor) -> Tensor:
    state = self.checked(observation).unsqueeze(1)
    if self.past_states.dim() == 1:
        self.past_states = state.repeat([1, {window}, 1])
        self.past_actions = self.action_mean.repeat([state.size(0), {window}, 1])
    assert state.size(0) == self.past_states.size(0), "the batch size changed; call reset() first"
    state = torch.where(torch.isfinite(state), state, self.past_states[:, -1:])
    self.past_states = torch.cat([self.past_states[:, 1:], state], 1)
    action = self.act(self.past_states, self.past_actions[:, 1:])
    self.past_actions = torch.cat([self.past_actions[:, 1:], action.unsqueeze(1)], 1)
    return action
)";

constexpr auto kInData = R"(
def in_data(self, observation: Tensor) -> Tensor:
    states = self.checked(observation)
    return torch.logical_and(self.region_covers(states), torch.isfinite(states).all(1))
)";

}  // namespace

Script deployed_policy(const Spec& spec, int window, const Script& policy,
                       const std::optional<Script>& region) {
  Script script{fmt::format(fmt::runtime(kPolicy), fmt::arg("window", window),
                            fmt::arg("states", spec.state_size()),
                            fmt::arg("actions", spec.action_size()))};
  std::vector<float> means(spec.width());
  for (int i = 0; i < spec.width(); ++i) means[i] = static_cast<float>(spec.column(i).mean);
  const std::span<const float> all(means);
  const ActionScale scale(spec);
  script.data.tensors = {{"state_mean", Tensor::of(all.first(spec.state_size()))},
                         {"action_mean", Tensor::of(all.last(spec.action_size()))},
                         {"action_low", Tensor::of(scale.low)},
                         {"action_high", Tensor::of(scale.high)},
                         {"past_states", Tensor::of(all.first(0))},
                         {"past_actions", Tensor::of(all.first(0))}};
  script.include(policy);
  if (region) {
    script.source += kInData;
    script.include(*region);
  }
  describe_export(script, spec);
  return script;
}

void describe_export(Script& script, const Spec& spec) {
  script.data.texts["export_format"] = std::to_string(kExportFormat);
  script.data.texts["columns"] = Json(spec).dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace inlier::nn
