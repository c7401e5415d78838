// The variables of each FMU, in the order that its template relies on.
#include "inlier/export/fmu.hpp"

#include <fmt/format.h>

#include "c_functions.hpp"
#include "fmu_package.hpp"
#include "inlier/export/c_header.hpp"
#include "inlier/export/model_graph.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using Signal = Nameplate::Signal;
using Role = FmuContents::Variable::Role;
using Type = FmuContents::Variable::Type;

constexpr std::string_view kController =
#include "fmu_controller.h.in.inc"
    ;
constexpr std::string_view kModel =
#include "fmu_model.h.in.inc"
    ;

// `start` is without the offset.
FmuContents::Variable variable_for(const Signal& signal, Role role, double start) {
  return {signal.name, role, Type::real, start + signal.offset, signal.unit, described(signal)};
}

std::string package_for(const Controller& controller, FmuContents contents) {
  return packaged(std::move(contents), controller.nameplate,
                  controller.to_archive().text("nameplate"));
}

}  // namespace

std::string controller_fmu(const Controller& controller, const std::string& name) {
  require_identifier(name);
  const Nameplate& nameplate = controller.nameplate;
  FmuContents fmu{
      .identifier = name + "_controller",
      .description = "A controller from inlier. Step it before the plant.",
      .sources = {{"policy.h", c_header(controller)}, {"model.h", std::string(kController)}}};
  for (int j = 0; j < std::ssize(nameplate.inputs); ++j) {
    fmu.variables.push_back(
        variable_for(nameplate.inputs[j], Role::input, controller.spec.column(j).mean));
  }
  for (const Signal& action : nameplate.actions)
    fmu.variables.push_back(variable_for(action, Role::output, 0));
  for (std::size_t j = 0; j < nameplate.actions.size(); ++j) {
    auto& manual = fmu.variables.emplace_back(
        variable_for(nameplate.actions[j], Role::input, controller.spec.actions[j].mean));
    manual.name += ".manual";
    manual.description = "What the plant gets while automatic is false";
  }
  std::string bits = "The sum of:";
  for (const auto& [alarm, bit] : kAlarmNames)
    bits += fmt::format(" {} {}", +bit, lower_case(alarm));
  fmu.variables.push_back({"automatic", Role::input, Type::boolean, 1, "",
                           "Whether the controller acts, or only watches"});
  fmu.variables.push_back({"alarms", Role::output, Type::integer, 0, "", bits});
  return package_for(controller, std::move(fmu));
}

std::string model_fmu(const graph::Graph& model, const Controller& controller,
                      const std::string& name) {
  require_identifier(name);
  const std::vector<Signal> signals = model_signals(controller);
  const std::vector<float> means = model_means(controller);
  const int observations = controller.spec.observation_size();
  FmuContents fmu{
      .identifier = name + "_model",
      .description = "A world model from inlier: the mean of its members, without noise."};
  for (int j = 0; j < std::ssize(signals); ++j) {
    // A model has no safeguards.
    const Signal& signal = signals[j];
    fmu.variables.push_back(
        variable_for({signal.name, signal.unit, signal.offset, signal.min, signal.max},
                     j < observations ? Role::output : Role::input, means[j]));
  }
  for (int j = 0; j < observations; ++j) {
    auto& start = fmu.variables.emplace_back(variable_for(signals[j], Role::parameter, means[j]));
    start.name += ".start";
    start.description = "Where the plant has rested until the start";
  }
  fmu.variables.push_back({"in_data", Role::output, Type::boolean, 0, "",
                           "Whether the logs cover the state. Elsewhere the model is a guess"});
  const std::vector<int>& inputs = model.function("predict").inputs;
  const auto offset_of = [](const Signal& signal) { return c_number(signal.offset); };
  fmu.sources["model.h"] = filled(
      kModel, {{"observations", std::to_string(observations)},
               {"width", std::to_string(signals.size())},
               {"window", std::to_string(model.nodes()[inputs[0]].rows)},
               {"memory", std::to_string(model.nodes()[inputs[1]].size())},
               {"offsets", wrapped_list(signals, offset_of, "  ")},
               {"graph", c_functions(model, {"record", "read", "predict", "in_data"}, "model")}});
  return package_for(controller, std::move(fmu));
}

}  // namespace inlier::exports
