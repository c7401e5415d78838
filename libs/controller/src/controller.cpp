#include "inlier/controller/controller.hpp"

#include <nlohmann/json.hpp>

#include "controller_graph.hpp"
#include "inlier/core/error.hpp"
#include "inlier/core/rng.hpp"

namespace inlier {
namespace {

Nameplate nameplate_of(const Spec& spec, const Safeguards& safeguards, const LogUnits& units) {
  Nameplate nameplate{.interval = units.interval, .hold_steps = safeguards.hold_steps};
  for (int j = 0; j < spec.width(); ++j) {
    const Variable& column = (safeguards.accepted ? *safeguards.accepted : spec).column(j);
    const double offset = units.offsets.empty() ? 0 : units.offsets[j];
    Nameplate::Signal signal = Nameplate::Signal::of(column, offset);
    if (const auto& sensors = safeguards.sensors; sensors && j < spec.measured_size())
      signal.valid = {sensors->valid_low[j] + offset, sensors->valid_high[j] + offset};
    const int action = j - spec.state_size();
    if (safeguards.safe_action.contains(action))
      signal.safe = safeguards.safe_action.at(action) + offset;
    (action < 0 ? nameplate.inputs : nameplate.actions).push_back(std::move(signal));
  }
  return nameplate;
}

// Callers copy rows in and out by the sizes of the columns, so a stored graph must have those.
bool fits_its_columns(const Controller& controller) {
  using Sizes = std::vector<int>;
  const graph::Graph& graph = controller.graph;
  const auto has = [&](const char* name, const Sizes& inputs, const Sizes& outputs) {
    const auto size_of = [&](int id) { return graph.nodes()[id].size(); };
    const graph::Function& function = graph.function(name);
    return std::ranges::equal(function.inputs, inputs, {}, size_of) &&
           std::ranges::equal(function.outputs, outputs, {}, size_of);
  };
  const int inputs = controller.spec.state_size();
  const int actions = controller.spec.action_size();
  const int state = controller.state_size();
  const int window = controller.window();
  return std::ssize(controller.nameplate.inputs) == inputs &&
         std::ssize(controller.nameplate.actions) == actions &&
         has("step", {inputs, state}, {actions, state, 1, inputs}) &&
         has("observe", {inputs, state, actions}, {state}) && has("status", {inputs, state}, {1}) &&
         has("act", {window * inputs, std::max(window - 1, 1) * actions}, {actions}) &&
         (!graph.defines("in_data") || has("in_data", {inputs}, {1}));
}

}  // namespace

Controller Controller::around(const graph::Graph& policy, const Spec& spec,
                              const Safeguards& safeguards, const LogUnits& units) {
  Controller controller{spec, controller_graph(policy, spec, safeguards),
                        nameplate_of(spec, safeguards, units)};
  if (controller.graph.is_portable()) {
    controller.nameplate.fingerprint =
        fmt::format("{:016x}", fingerprint(controller.to_archive().serialise()));
  }
  return controller;
}

int Controller::window() const { return graph.nodes()[graph.function("act").inputs.at(0)].rows; }

int Controller::state_size() const {
  return graph.nodes()[graph.function("step").inputs.at(1)].size();
}

Archive Controller::to_archive() const {
  const auto ascii = [](const Json& json) {
    return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  };
  Archive archive = graph.to_archive();
  archive.texts.insert({{"export_format", std::to_string(kControllerFormat)},
                        {"window", std::to_string(window())},
                        {"columns", ascii(spec)},
                        {"nameplate", ascii(nameplate)}});
  return archive;
}

Controller Controller::from_archive(const Archive& archive, const std::string& source) {
  const auto format = archive.texts.find("export_format");
  if (format == archive.texts.end())
    throw InputError("{}: not a policy that inlier exported.", source);
  if (format->second != std::to_string(kControllerFormat)) {
    throw InputError("{}: it has format {:.20}, and this release reads up to {}. Upgrade inlier.",
                     source, format->second, kControllerFormat);
  }
  try {
    Controller controller{Json::parse(archive.text("columns")).get<Spec>(),
                          graph::Graph::from_archive(archive),
                          Json::parse(archive.text("nameplate")).get<Nameplate>()};
    if (!fits_its_columns(controller)) throw Error("its graph does not fit its columns");
    return controller;
  } catch (const std::exception& error) {
    throw InputError("{}: it holds no sound controller: {}.", source, error.what());
  }
}

}  // namespace inlier
