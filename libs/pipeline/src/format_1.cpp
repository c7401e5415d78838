#include "format_1.hpp"

#include <nlohmann/json.hpp>

#include "inlier/agents/mixture_q.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/files.hpp"
#include "inlier/density/gmm_density.hpp"
#include "inlier/density/region.hpp"
#include "inlier/nn/mlp_policy.hpp"
#include "inlier/nn/script.hpp"

namespace inlier::format_1 {
namespace {

using graph::Value;

Archive named_with(const Archive& stored, std::initializer_list<std::string_view> prefixes) {
  Archive part = stored;
  part.texts.clear();
  std::erase_if(part.tensors, [&](const auto& entry) {
    return std::ranges::none_of(prefixes,
                                [&](auto prefix) { return entry.first.starts_with(prefix); });
  });
  return part;
}

Value call(Value argument, int cols, graph::Foreign function) {
  return argument.graph().add({.op = graph::Op::foreign,
                               .cols = cols,
                               .args = {argument.id()},
                               .foreign = std::make_shared<graph::Foreign>(std::move(function))});
}

// An outside agent may have kept a network's tensors, and added a step of its own.
bool is_built_in(const Archive& stored, const nn::LoadedScript& module) {
  if (stored.tensors.contains("policy_groups")) return true;
  std::vector<std::string> network = {"prim::CallMethod"};
  for (int i = 0; stored.tensors.contains(fmt::format("policy_weights{}", i)); ++i)
    network.insert(network.end(), {"aten::addmm", "aten::relu"});
  network.insert(network.end(), {"aten::t", "aten::addmm", "aten::tanh", "aten::mul", "aten::add"});
  return stored.tensors.contains("policy_head") &&
         std::ranges::is_permutation(network, module.operations("policy_act"));
}

graph::Graph foreign_policy(const nn::LoadedScript& module, const Spec& spec, int window) {
  graph::Graph policy;
  const Value rows = policy.input("rows", window, spec.width());
  const auto act = [=](std::span<const float> in, std::span<float> out) {
    const Eigen::Map<const Matrix> all(in.data(), window, spec.width());
    Tensor states = Tensor::of(Matrix(all.leftCols(spec.state_size())));
    Tensor actions = Tensor::of(Matrix(all.topRightCorner(window - 1, spec.action_size())));
    for (Tensor* tensor : {&states, &actions}) tensor->shape.insert(tensor->shape.begin(), 1);
    const std::vector<float> answer = module.call("policy_act", {states, actions});
    for (std::size_t j = 0; j < out.size(); ++j) out[j] = answer.at(j);
  };
  policy.define("act", {rows}, {call(rows, spec.action_size(), act)});
  return policy;
}

Value covers(const Archive& stored, const nn::LoadedScript& module, Value state) {
  state.graph().add_weights(named_with(stored, {"region_", "density_mixture_"}));
  return Region::describe_fitted(state, [&](Value point) {
    if (stored.tensors.contains("density_mixture_means")) return GmmDensity::describe_fitted(point);
    return call(point, 1, [module](std::span<const float> in, std::span<float> out) {
      out[0] = module.call("density_log", {Tensor::of(in, {1, std::ssize(in)})}).at(0);
    });
  });
}

Safeguards safeguards_in(const Archive& stored, const Spec& spec) {
  const auto values = [&](const char* name) { return stored.tensor(name).values<float>(); };
  Safeguards safeguards{.accepted = spec,
                        .falls_back_outside = stored.text("falls_back_outside") == "1"};
  for (int j = spec.measured_size(); j < spec.state_size(); ++j) {
    safeguards.accepted->column(j).low = values("accepted_state_low").at(j);
    safeguards.accepted->column(j).high = values("accepted_state_high").at(j);
  }
  const bool trims = stored.tensors.contains("most_trim");
  for (int j = 0; j < spec.action_size(); ++j) {
    safeguards.accepted->actions[j].low = values("accepted_action_low").at(j);
    safeguards.accepted->actions[j].high = values("accepted_action_high").at(j);
    if (values("safe_holds").at(j) == 0) safeguards.safe_action[j] = values("safe_action").at(j);
    const double range = spec.actions[j].high - spec.actions[j].low;
    if (trims && range > 0) safeguards.trim = values("most_trim").at(j) / range;
  }
  for (const Target& target : trims ? spec.targets : std::vector<Target>()) {
    const int j = target.observation;
    const double scale = values("rest_scales").at(j);
    safeguards.clear[j] = {values("rest_clear_low").at(j) / scale,
                           values("rest_clear_high").at(j) / scale};
  }
  return safeguards;
}

}  // namespace

graph::Graph trained_policy(const Archive& weights, int window, int width) {
  graph::Graph policy;
  policy.add_weights(weights);
  const Value rows = policy.input("rows", window, width);
  policy.define(
      "act", {rows},
      {weights.tensors.contains("policy_groups") ? MixtureQ::describe_trained(rows)
                                                 : nn::MlpPolicy::describe_trained(rows)});
  return policy;
}

Controller controller(const Archive& stored, const std::filesystem::path& folder) {
  const nn::LoadedScript module(read_file(folder / "policy.pt"), (folder / "policy.pt").string());
  const auto spec = Json::parse(stored.text("columns")).get<Spec>();
  const int window = std::stoi(stored.text("window"));
  Safeguards safeguards = safeguards_in(stored, spec);
  if (stored.tensors.contains("region_columns"))
    safeguards.covers = [&](Value state) { return covers(stored, module, state); };
  const std::filesystem::path file = folder / "summary.json";
  const Json summary =
      std::filesystem::exists(file) ? parse_json(read_file(file), file.string()) : Json::object();
  const Json interval = summary.value(Json::json_pointer("/data/interval"), Json());
  Controller migrated = Controller::around(
      is_built_in(stored, module)
          ? trained_policy(named_with(stored, {"policy_", "features_"}), window, spec.width())
          : foreign_policy(module, spec, window),
      spec, safeguards, {.interval = interval.is_number() ? interval.get<double>() : 0});
  migrated.nameplate.verdict = summary.value(Json::json_pointer("/verdict/status"), "");
  return migrated;
}

}  // namespace inlier::format_1
