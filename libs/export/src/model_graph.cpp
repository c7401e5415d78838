#include "inlier/export/model_graph.hpp"

#include <fmt/ranges.h>

#include <set>

#include "inlier/core/error.hpp"
#include "model_families.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Value;

// A family is known by all its tensors' names, since one more may change what it computes.
auto family_of(const Archive& dynamics, const std::string& source) {
  using Names = std::set<std::string>;
  Names names;
  for (const auto& [name, tensor] : dynamics.tensors) names.insert(name);
  if (names == Names{"dynamics_centre", "dynamics_scale", "dynamics_source", "head_bias",
                     "head_scale", "head_weights", "linear_bias", "linear_weights", "lstm_bias",
                     "lstm_weights", "turn"})
    return define_lstm;
  if (names == Names{"column_turn", "head_weights", "high", "linear_weights", "low", "products",
                     "reach", "spread", "tap_centre", "tap_form", "tap_scale", "tap_weights",
                     "unit_weights"})
    return define_narx;
  throw InputError(
      "{}: only world models of the kinds lstm and narx can become an FMU, and this one has the "
      "tensors {:.200}. Run with --set dynamics.kind=lstm, or use this run's dynamics.pt.",
      source, fmt::format("{}", fmt::join(names, ", ")));
}

Value is_covered(const Controller& controller, Value row) {
  const Spec& spec = controller.spec;
  const int inputs = static_cast<int>(controller.nameplate.inputs.size());
  std::vector parts = {row.middle_cols(0, spec.measured_size())};
  // The region does not look at set-points.
  if (inputs > spec.measured_size())
    parts.push_back(row.graph().filled(0, 1, inputs - spec.measured_size()));
  return row.graph().call(controller.graph, "in_data", {beside(parts)})[0];
}

}  // namespace

graph::Graph model_graph(const Archive& dynamics, const Controller& controller,
                         const std::string& source) {
  require_portable(controller);
  const auto define_family = family_of(dynamics, source);
  try {
    graph::Graph graph;
    const int window = std::stoi(dynamics.text("window"));
    const int width = static_cast<int>(model_signals(controller).size());
    const Value rows = graph.input("rows", window, width);
    const Value row = graph.input("row", 1, width);
    const Value started = graph.input("started", 1, 1);
    const Value moved = window == 1 ? row : graph::stacked({rows.middle_rows(1, window - 1), row});
    graph.define("record", {rows, row, started}, {where(started, moved, row)});
    graph.add_weights(dynamics);
    define_family(rows, row);
    if (graph.nodes()[graph.function("predict").outputs[0]].size() !=
        controller.spec.observation_size())
      throw Error("it has other observations");
    graph.define("in_data", {row}, {is_covered(controller, row)});
    return graph;
  } catch (const std::exception& error) {
    throw InputError("{}: it holds no sound model of this run's plant: {}.", source, error.what());
  }
}

std::vector<Nameplate::Signal> model_signals(const Controller& controller) {
  const Nameplate& nameplate = controller.nameplate;
  std::vector signals(nameplate.inputs.begin(),
                      nameplate.inputs.begin() + controller.spec.measured_size());
  signals.insert(signals.end(), nameplate.actions.begin(), nameplate.actions.end());
  return signals;
}

std::vector<float> model_means(const Controller& controller) {
  const Spec plant = controller.spec.plant();
  std::vector<float> means(plant.width());
  for (int j = 0; j < plant.width(); ++j) means[j] = static_cast<float>(plant.column(j).mean);
  return means;
}

}  // namespace inlier::exports
