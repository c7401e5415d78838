// The function block around the graph: its inputs and outputs, and its two modes.
#include "inlier/export/structured_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <limits>

#include "printing.hpp"
#include "st_dialect.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;
using Signal = Nameplate::Signal;

constexpr std::string_view kTemplate =
#include "controller.st.in.inc"
    ;

const std::string kLargest = st_literal(std::numeric_limits<float>::max());

// Letters and digits, with single underscores between them, as the standard demands.
std::string identifier(std::string_view text, std::size_t longest) {
  std::string result;
  for (const unsigned char letter : text) {
    if (letter < 128 && std::isalnum(letter) != 0) {
      result += static_cast<char>(letter);
    } else if (!result.empty() && result.back() != '_') {
      result += '_';
    }
  }
  result = result.substr(0, longest);
  if (result.ends_with('_')) result.pop_back();
  return result.empty() ? "signal" : result;
}

// Users' text in a string or a comment, neither of which it can end.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : one_line(text)) {
    const bool is_special = std::string_view("*$'{}").find(letter) != std::string_view::npos;
    result += is_special ? fmt::format("${:02X}", +letter) : std::string(1, letter);
  }
  return result;
}

std::string indented(const std::string& lines) {
  std::string result;
  for (const char letter : lines) {
    if (result.empty() || result.back() == '\n') result += "  ";
    result += letter;
  }
  return result;
}

// A multiplication and an addition count as two, and a copy as none.
std::int64_t operations_in(const graph::Graph& graph, const graph::Function& function) {
  std::int64_t count = 0;
  for (const int id : graph.needed_for(function.outputs)) {
    const Node& node = graph.nodes()[id];
    if (graph::is_elementwise(node.op) || node.op == Op::lookup) count += node.size();
    if (node.op == Op::matmul) count += 2LL * node.size() * graph.nodes()[node.args[0]].cols;
    if (node.op == Op::row_sum || node.op == Op::row_max)
      count += graph.nodes()[node.args[0]].size();
  }
  return count;
}

// The named inputs and outputs, and the statements that join them to the graph's arrays. Users'
// names only ever follow a prefix, so none is a reserved word or one of the block's own.
struct Terminals {
  explicit Terminals(const Controller& controller)
      : wide(controller.nameplate.needs_float64()), real(wide ? "LREAL" : "REAL") {
    const Nameplate& nameplate = controller.nameplate;
    inputs.add("automatic", "BOOL", "FALSE", "TRUE: the controller acts");
    inputs.add("restart", "BOOL", "FALSE", "TRUE: forget the history before this step");
    constants.add("fingerprint", "STRING", "'" + escaped(nameplate.fingerprint) + "'");
    constants.add("verdict", "STRING", "'" + escaped(nameplate.verdict) + "'");
    constants.add("step_seconds", "REAL", st_literal(static_cast<float>(nameplate.interval)),
                  "0 if unknown");
    constants.add("hold_steps", "DINT", std::to_string(nameplate.hold_steps));
    for (std::size_t j = 0; j < nameplate.actions.size(); ++j)
      add_action(nameplate.actions[j], j, controller.spec.actions[j].mean);
    outputs.add("controlling", "BOOL", "", "The controller chose the actions");
    outputs.add("unsupported", "BOOL", "", "This PLC's REAL does not follow IEEE 754");
    outputs.add("alarms", "WORD", "", "The sum of the bits below");
    report = "alarm_code := REAL_TO_DINT(raised[0]);\nalarms := DINT_TO_WORD(alarm_code);\n";
    for (const auto& [name, bit] : kAlarmNames) {
      outputs.add("alarm_" + lower_case(name), "BOOL", "", std::to_string(bit));
      report += fmt::format("alarm_{} := ((alarm_code / {}) MOD 2) = 1;\n", lower_case(name), +bit);
    }
    for (std::size_t j = 0; j < nameplate.inputs.size(); ++j) add_input(nameplate.inputs[j], j);
  }

  std::string add_signal(const Signal& signal) {
    constexpr std::size_t kLongest = 22;  // With a prefix and a number it stays within 32.
    std::string name = names.take(identifier(signal.name, kLongest));
    if (wide) constants.add("offset_" + name, real, st_literal(signal.offset));
    return name;
  }

  [[nodiscard]] std::string centred(const char* prefix, const std::string& name) const {
    return wide ? fmt::format("LREAL_TO_REAL({0}{1} - offset_{1})", prefix, name) : prefix + name;
  }

  static std::string comment(const Signal& signal) {
    return escaped(signal.name + ": " + described(signal));
  }

  void add_input(const Signal& signal, std::size_t j) {
    const std::string name = add_signal(signal);
    inputs.add("in_" + name, real, "", comment(signal));
    inputs.add("ok_" + name, "BOOL", "TRUE", "FALSE: that reading has failed");
    outputs.add("failed_" + name, "BOOL");
    read += fmt::format("readings[{}] := SEL(ok_{}, not_a_number, {});\n", j, name,
                        centred("in_", name));
    report += fmt::format("failed_{} := faults[{}] <> 0.0;\n", name, j);
  }

  void add_action(const Signal& signal, std::size_t j, double mean) {
    const std::string name = add_signal(signal);
    inputs.add("manual_" + name, real, "", "What the plant gets in manual");
    outputs.add("out_" + name, real,
                wide ? st_literal(mean + signal.offset) : st_literal(static_cast<float>(mean)),
                comment(signal));
    read += fmt::format("applied[{}] := {};\n", j, centred("manual_", name));
    act += wide ? fmt::format("out_{0} := REAL_TO_LREAL(chosen[{1}]) + offset_{0};\n", name, j)
                : fmt::format("out_{} := chosen[{}];\n", name, j);
    follow += fmt::format("IF ABS(applied[{1}]) <= {2} THEN out_{0} := manual_{0}; END_IF;\n", name,
                          j, kLargest);
  }

  bool wide;
  std::string real;
  UniqueNames names{UniqueNames::Case::ignored};
  Declarations inputs;
  Declarations outputs;
  Declarations constants;
  std::string read;
  std::string act;
  std::string follow;
  std::string report;
};

// The stored nodes of a plan: those that both modes need, and then those of each mode alone.
std::array<std::vector<int>, 3> by_mode(const graph::Graph& graph, const LoopPlan& plan,
                                        const std::vector<int>& automatic_outputs,
                                        const std::vector<int>& manual_outputs) {
  const std::vector<int> automatic = graph.needed_for(automatic_outputs);
  const std::vector<int> manual = graph.needed_for(manual_outputs);
  std::array<std::vector<int>, 3> parts;
  for (const int id : plan.order) {
    if (!plan.stored[id]) continue;
    const bool acts = std::ranges::binary_search(automatic, id);
    parts.at(!acts ? 2 : std::ranges::binary_search(manual, id) ? 0 : 1).push_back(id);
  }
  return parts;
}

Declarations own_variables(const Controller& controller, int work) {
  const Nameplate& nameplate = controller.nameplate;
  Declarations variables;
  variables.add_array("state", "REAL", controller.state_size());
  for (const char* name : {"readings", "faults"})
    variables.add_array(name, "REAL", std::ssize(nameplate.inputs));
  for (const char* name : {"applied", "chosen"})
    variables.add_array(name, "REAL", std::ssize(nameplate.actions));
  variables.add_array("raised", "REAL", 1);
  variables.add_array("work", "REAL", work);
  variables.add("is_set_up", "BOOL");
  for (const char* name : {"infinity", "not_a_number"}) variables.add(name, "REAL");
  for (const char* name : {"alarm_code", "i", "j", "k"}) variables.add(name, "DINT");
  return variables;
}

}  // namespace

StructuredText structured_text(const Controller& controller, const std::string& name) {
  require_portable(controller);
  require_identifier(name);
  const graph::Graph& graph = controller.graph;
  const graph::Function& step = graph.function("step");
  const graph::Function& observe = graph.function("observe");
  const int faults = step.outputs[3];
  const int status = graph.function("status").outputs[0];
  const std::vector<int> watches = {observe.outputs[0], status, faults};
  graph::Function both{observe.inputs, step.outputs};
  both.outputs.insert(both.outputs.end(), watches.begin(), watches.end());

  const LoopPlan plan(graph, both);
  const auto parts = by_mode(graph, plan, step.outputs, watches);
  std::vector<int> sequence;
  for (const std::vector<int>& part : parts)
    sequence.insert(sequence.end(), part.begin(), part.end());
  const WorkArea work(graph, both, plan, sequence);
  StDialect dialect(
      graph, {{both.inputs[0], "readings"}, {both.inputs[1], "state"}, {both.inputs[2], "applied"}},
      work);
  LoopPrinter printer(graph, plan, dialect);
  // The state is written last, since everything else may read it.
  const auto section = [&](const std::vector<int>& stored,
                           const std::vector<std::pair<int, const char*>>& results) {
    std::string text;
    for (const int id : stored) text += printer.statement(id);
    for (const auto& [id, array] : results) text += printer.copy(id, array);
    return text;
  };
  const std::string common = section(parts[0], {{faults, "faults"}});
  const std::string automatic = section(
      parts[1],
      {{step.outputs[0], "chosen"}, {step.outputs[2], "raised"}, {step.outputs[1], "state"}});
  const std::string manual = section(parts[2], {{status, "raised"}, {observe.outputs[0], "state"}});

  const Terminals terminals(controller);
  const Declarations variables = own_variables(controller, work.size);
  StructuredText block{.bytes = terminals.inputs.bytes + terminals.outputs.bytes +
                                terminals.constants.bytes + variables.bytes +
                                dialect.constants.bytes + dialect.variables.bytes,
                       .operations = operations_in(graph, step)};
  const double interval = controller.nameplate.interval;
  block.source =
      filled(kTemplate, {{"block", identifier(name, name.size()) + "_controller"},
                         {"interval", interval > 0 ? fmt::format("every {:.6g} s", interval)
                                                   : "as often as the logs have a row"},
                         {"bytes", std::to_string(block.bytes)},
                         {"operations", std::to_string(block.operations)},
                         {"inputs", terminals.inputs.text},
                         {"outputs", terminals.outputs.text},
                         {"constants", terminals.constants.text + dialect.constants.text},
                         {"variables", variables.text + dialect.variables.text},
                         {"largest", kLargest},
                         {"set_up", dialect.set_up},
                         {"last_of_state", std::to_string(controller.state_size() - 1)},
                         {"read", terminals.read},
                         {"common", common},
                         {"automatic", indented(automatic + terminals.act)},
                         {"manual", indented(manual + terminals.follow)},
                         {"report", terminals.report}});
  return block;
}

}  // namespace inlier::exports
