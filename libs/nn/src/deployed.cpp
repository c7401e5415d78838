#include "inlier/nn/deployed.hpp"

#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>

#include "inlier/core/error.hpp"
#include "inlier/core/features.hpp"

namespace inlier::nn {
namespace {

// The history is empty between reset() and the next call. It holds readings as they came, so that
// forward() and act() mend the missing ones alike: by the one before, else the one after, else the
// logged mean.
constexpr auto kPolicy = R"(
def reset(self) -> None:
    self.past_states = self.past_states.new_zeros([0])
    self.past_actions = self.past_actions.new_zeros([0])

def checked(self, observation: Tensor) -> Tensor:
    assert observation.dim() == 2 and observation.size(1) == {states}, "expected observations of shape [B, {states}]"
    return observation.detach().float()

def mended(self, rows: Tensor, mean: Tensor) -> Tensor:
    finite = torch.isfinite(rows)
    if bool(finite.all()):
        return rows
    times = torch.arange(rows.size(1), device=rows.device).view([1, -1, 1])
    source = torch.maximum(torch.cummax(times * finite, 1)[0], finite.int().argmax(1, keepdim=True))
    filled = rows.gather(1, source)
    return torch.where(torch.isfinite(filled), filled, mean)

def status(self, observation: Tensor) -> Tensor:
    states = self.checked(observation)
    missing = torch.logical_not(torch.isfinite(states).all(1))
    outside = torch.logical_not(self.covered(torch.nan_to_num(states))) & torch.isfinite(states[:, :{measured}]).all(1)
    out_of_range = (((states < self.accepted_state_low) | (states > self.accepted_state_high)) & torch.isfinite(states)).any(1)
    falls_back = missing | outside if {falls_back_outside} else missing
    return {kMissing} * missing.long() + {kOutside} * outside.long() + {kOutOfRange} * out_of_range.long() + {kFallback} * falls_back.long()

def decide(self, observations: Tensor, actions: Tensor) -> Tensor:
    usable = self.covered(observations[:, -1]) if {falls_back_outside} else torch.isfinite(observations[:, -1]).all(1)
    states = torch.clamp(self.mended(observations, self.state_mean), self.state_low, self.state_high)
    applied = self.mended(actions, self.action_mean)
    last = applied[:, -1]
    applied = torch.clamp(applied[:, applied.size(1) - {window} + 1:], self.accepted_action_low, self.accepted_action_high)
    chosen = self.policy_act(states, applied)
    chosen = chosen{trim}
    chosen = torch.clamp(chosen, self.action_low, self.action_high)
    safe = torch.where(self.safe_holds > 0, last, self.safe_action)
    chosen = torch.where(usable.unsqueeze(1) & torch.isfinite(chosen), chosen, safe)
    chosen = torch.clamp(chosen, last - self.most_change, last + self.most_change)
    return torch.clamp(chosen, self.accepted_action_low, self.accepted_action_high)

def act(self, observations: Tensor, actions: Tensor) -> Tensor:
    assert observations.dim() == 3 and observations.size(1) == {window} and observations.size(2) == {states}, "expected observations of shape [B, {window}, {states}]"
    assert actions.size() == [observations.size(0), {window} - 1, {actions}], "expected actions of shape [B, {window} - 1, {actions}]"
    applied = actions.float() if {window} > 1 else self.action_mean.repeat([actions.size(0), 1, 1])
    return self.decide(observations.float(), applied)

def remember(self, observation: Tensor, earlier_action: Tensor) -> None:
    state = self.checked(observation).unsqueeze(1)
    if self.past_states.dim() == 1:
        self.past_states = state.repeat([1, {window}, 1])
        self.past_actions = earlier_action.expand([state.size(0), {actions}]).unsqueeze(1).repeat([1, {remembered}, 1])
    assert state.size(0) == self.past_states.size(0), "the batch size changed; call reset() first"
    self.past_states = torch.cat([self.past_states[:, 1:], state], 1)

def observe(self, observation: Tensor, action: Tensor) -> None:
    assert action.size() == [observation.size(0), {actions}], "expected actions of shape [B, {actions}]"
    applied = action.detach().float()
    self.remember(observation, applied)
    self.past_actions = torch.cat([self.past_actions[:, 1:], applied.unsqueeze(1)], 1)

def forward(self, observation: Tensor) -> Tensor:
    self.remember(observation, self.action_mean)
    action = self.decide(self.past_states, self.past_actions)
    self.past_actions = torch.cat([self.past_actions[:, 1:], action.unsqueeze(1)], 1)
    return action
)";

// Near its targets a network answers an error above them a little otherwise than one below, and so
// would leave an offset, with noise or without. The trim keeps only the part of the answer that
// changes sign when the history is mirrored about the rest. It fades out unless the whole window is
// near that rest: during a move it would wind up, as an integral does. It fades sooner near a
// limit, where an answer is meant to be one-sided.
constexpr auto kTrim = R"(
def trim(self, states: Tensor, applied: Tensor, chosen: Tensor) -> Tensor:
    rest = states[:, -1:].index_select(2, self.rest_sources) * self.rest_slopes + self.rest_offsets
    held = applied.mean(1, keepdim=True)
    mirrored = self.policy_act(rest + (rest - states), held + (held - applied))
    away = (((states - rest) * self.rest_scales) ** 2).mean(1).sqrt()
    level = rest[:, 0] * self.rest_scales
    room = torch.clamp(torch.minimum(level - self.rest_clear_low, self.rest_clear_high - level), 1e-6, 2)
    share = torch.clamp(2 - 2 * (away + 1e-6) / room, 0, 1).amin(1, keepdim=True)
    return share * torch.clamp(held[:, 0] - (chosen + mirrored) / 2, -self.most_trim, self.most_trim)
)";

constexpr double kNearRest = 0.1;  // Deviations. At twice this the trim is gone.

constexpr auto kAllCovered = R"(
def covered(self, states: Tensor) -> Tensor:
    return torch.isfinite(states).all(1)
)";

constexpr auto kInData = R"(
def covered(self, states: Tensor) -> Tensor:
    return self.region_covers(states[:, :{measured}]) & torch.isfinite(states).all(1)

def in_data(self, observation: Tensor) -> Tensor:
    return self.covered(self.checked(observation))
)";

// Only set-points are bounded.
void add_state_bounds(Archive& data, const std::string& prefix, const Spec& spec) {
  std::vector<float> low(spec.measured_size(), std::numeric_limits<float>::lowest());
  std::vector<float> high(spec.measured_size(), std::numeric_limits<float>::max());
  for (const Variable& setpoint : spec.setpoints) {
    low.push_back(static_cast<float>(setpoint.low));
    high.push_back(static_cast<float>(setpoint.high));
  }
  data.tensors[prefix + "state_low"] = Tensor::of(low);
  data.tensors[prefix + "state_high"] = Tensor::of(high);
}

Script trim_script(const Spec& spec, const Safeguards& safeguards) {
  std::vector<std::int64_t> sources(spec.state_size());
  std::iota(sources.begin(), sources.end(), 0);
  std::vector<float> slopes(sources.size(), 1);
  std::vector<float> offsets(sources.size());
  std::vector<float> scales(sources.size());
  std::vector<float> lows(sources.size(), std::numeric_limits<float>::lowest());
  std::vector<float> highs(sources.size(), std::numeric_limits<float>::max());
  for (const Target& target : spec.targets) {
    const int j = target.observation;
    sources[j] = target.source;
    slopes[j] = static_cast<float>(target.slope);
    offsets[j] = static_cast<float>(target.offset);
    scales[j] = static_cast<float>(1 / (kNearRest * spec.observations[j].deviation));
    if (!safeguards.clear.contains(j)) continue;
    const auto [low, high] = safeguards.clear.at(j);
    lows[j] = static_cast<float>(std::max<double>(low * scales[j], lows[j]));
    highs[j] = static_cast<float>(std::min<double>(high * scales[j], highs[j]));
  }
  std::vector<float> most = ActionScale(spec).reach;
  for (float& value : most) value *= static_cast<float>(2 * safeguards.trim);
  Script script{kTrim};
  script.data.tensors = {
      {"rest_sources", Tensor::of(sources)}, {"rest_slopes", Tensor::of(slopes)},
      {"rest_offsets", Tensor::of(offsets)}, {"rest_scales", Tensor::of(scales)},
      {"rest_clear_low", Tensor::of(lows)},  {"rest_clear_high", Tensor::of(highs)},
      {"most_trim", Tensor::of(most)}};
  return script;
}

}  // namespace

Script deployed_policy(const Spec& spec, int window, const Script& policy,
                       const std::optional<Script>& region, const Safeguards& safeguards) {
  using fmt::arg;
  const bool trims = safeguards.trim > 0 && window > 1;
  Script script{fmt::format(
      fmt::runtime(std::string(kPolicy) + (region ? kInData : kAllCovered)), arg("window", window),
      arg("remembered", std::max(window - 1, 1)), arg("states", spec.state_size()),
      arg("measured", spec.measured_size()), arg("actions", spec.action_size()),
      arg("falls_back_outside", safeguards.falls_back_outside ? "True" : "False"),
      arg("trim", trims ? " + self.trim(states, applied, chosen)" : ""), arg("kMissing", +kMissing),
      arg("kOutside", +kOutside), arg("kOutOfRange", +kOutOfRange), arg("kFallback", +kFallback))};
  const ActionScale scale(spec);
  const Spec& accepted = safeguards.accepted ? *safeguards.accepted : spec;
  const ActionScale wide(accepted);
  std::vector<float> means(spec.width());
  for (int i = 0; i < spec.width(); ++i) means[i] = static_cast<float>(spec.column(i).mean);
  std::vector<float> safe(spec.action_size());
  std::vector<float> holds(spec.action_size(), 1);
  for (const auto& [j, value] : safeguards.safe_action) {
    safe[j] = std::clamp(static_cast<float>(value), wide.low[j], wide.high[j]);
    holds[j] = 0;
  }
  const std::span<const float> all(means);
  script.data.tensors = {{"state_mean", Tensor::of(all.first(spec.state_size()))},
                         {"action_mean", Tensor::of(all.last(spec.action_size()))},
                         {"action_low", Tensor::of(scale.low)},
                         {"action_high", Tensor::of(scale.high)},
                         {"accepted_action_low", Tensor::of(wide.low)},
                         {"accepted_action_high", Tensor::of(wide.high)},
                         {"most_change", Tensor::of(wide.most_change)},
                         {"safe_action", Tensor::of(safe)},
                         {"safe_holds", Tensor::of(holds)},
                         {"past_states", Tensor::of(all.first(0))},
                         {"past_actions", Tensor::of(all.first(0))}};
  add_state_bounds(script.data, "", spec);
  add_state_bounds(script.data, "accepted_", accepted);
  script.data.texts["falls_back_outside"] = safeguards.falls_back_outside ? "1" : "0";
  script.include(policy);
  if (trims) script.include(trim_script(spec, safeguards));
  if (region) script.include(*region);
  describe_export(script, spec);
  return script;
}

void require_known_format(const std::string& format, const std::string& source) {
  if (std::stoi(format) <= kExportFormat) return;
  throw InputError("{}: it has format {}, and this release reads up to {}. Upgrade inlier.", source,
                   format, kExportFormat);
}

void describe_export(Script& script, const Spec& spec) {
  script.data.texts["export_format"] = std::to_string(kExportFormat);
  script.data.texts["columns"] = Json(spec).dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace inlier::nn
