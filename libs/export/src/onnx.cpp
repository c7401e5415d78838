// Every value is [B, rows, cols], or [1, rows, cols] if it depends on no input. Logical results
// stay bool.
#include "inlier/export/onnx.hpp"

#include <algorithm>
#include <cmath>

#include "onnx_format.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;
using Type = OnnxFile::Type;
using Signals = std::vector<Nameplate::Signal>;

const char* operator_of(Op op) {
  static const std::map<Op, const char*> operators = {
      {Op::abs, "Abs"},     {Op::sqrt, "Sqrt"},       {Op::exp, "Exp"},
      {Op::log, "Log"},     {Op::sin, "Sin"},         {Op::cos, "Cos"},
      {Op::tanh, "Tanh"},   {Op::floor, "Floor"},     {Op::logical_not, "Not"},
      {Op::add, "Add"},     {Op::sub, "Sub"},         {Op::mul, "Mul"},
      {Op::div, "Div"},     {Op::less, "Less"},       {Op::less_equal, "LessOrEqual"},
      {Op::equal, "Equal"}, {Op::logical_and, "And"}, {Op::logical_or, "Or"},
      {Op::where, "Where"}, {Op::matmul, "MatMul"}};
  return operators.at(op);
}

class Printer {
 public:
  explicit Printer(const Controller& controller)
      : controller_(controller),
        nodes_(controller.graph.nodes()),
        wide_(controller.nameplate.needs_float64()),
        names_(nodes_.size()),
        batched_(nodes_.size()) {}

  // `signals` is null for the state, which is float32 and has no offsets.
  void input(const std::string& name, int id, const Signals* signals = nullptr) {
    const bool shifted = wide_ && signals != nullptr;
    file_.input(name, shifted ? Type::float64 : Type::float32, {nodes_[id].size()});
    const std::string values =
        shifted ? cast(file_.node("Sub", {name, offsets(*signals)}), Type::float32) : name;
    names_[id] = reshaped(values, nodes_[id]);
    batched_[id] = true;
  }

  void output(const std::string& name, int id, const Signals* signals = nullptr) {
    const bool shifted = wide_ && signals != nullptr;
    compute(id);
    std::string values =
        file_.node("Reshape", {for_every_lane(id), wholes({0, nodes_[id].size()})});
    if (shifted) values = file_.node("Add", {cast(values, Type::float64), offsets(*signals)});
    file_.output(name, shifted ? Type::float64 : Type::float32, {nodes_[id].size()}, values);
  }

  void alarms(int id) {
    compute(id);
    const std::string values = file_.node("Reshape", {for_every_lane(id), wholes({0})});
    file_.output("alarms", Type::int64, {}, cast(values, Type::int64));
  }

  [[nodiscard]] std::string bytes(std::string_view description) const {
    std::map<std::string, std::string> metadata = controller_.to_archive().texts;
    metadata.erase("graph");
    return file_.bytes(description, metadata);
  }

 private:
  std::string wholes(const std::vector<std::int64_t>& values) {
    return file_.tensor(Type::int64, values, {std::ssize(values)});
  }
  std::string scalar(float value) { return file_.tensor(Type::float32, std::vector{value}, {}); }
  std::string offsets(const Signals& signals) {
    std::vector<double> values(signals.size());
    std::ranges::transform(signals, values.begin(), &Nameplate::Signal::offset);
    return file_.tensor(Type::float64, values, {std::ssize(values)});
  }
  std::string cast(const std::string& value, Type to) {
    return file_.node("Cast", {value}, {{"to", static_cast<int>(to)}});
  }
  // A 0 keeps the leading dimension as it is.
  std::string reshaped(const std::string& value, const Node& like) {
    return file_.node("Reshape", {value, wholes({0, like.rows, like.cols})});
  }
  std::string as_row(const std::string& value, const Node& node) {
    return node.rows == 1 ? value : reshaped(value, {.cols = node.size()});
  }
  std::string from_row(const std::string& value, const Node& node) {
    return node.rows == 1 ? value : reshaped(value, node);
  }

  std::string number(int id) {
    const Node& node = nodes_[id];
    if (node.op == Op::constant)
      return file_.tensor(Type::float32, node.values, {1, node.rows, node.cols});
    return is_logical(node.op) ? cast(names_[id], Type::float32) : names_[id];
  }
  std::string truth(int id) {
    if (is_logical(nodes_[id].op)) return names_[id];
    return file_.node("Not", {file_.node("Equal", {number(id), scalar(0)})});
  }

  std::string for_every_lane(int id) {
    if (batched_[id]) return number(id);
    const std::string lanes = file_.node("Gather", {file_.node("Shape", {"state"}), wholes({0})});
    return file_.node("Expand",
                      {number(id), file_.node("Concat", {lanes, wholes({1, 1})}, {{"axis", 0}})});
  }

  void compute(int wanted) {
    for (const int id : controller_.graph.needed_for(std::array{wanted})) {
      const Node& node = nodes_[id];
      if (node.op <= Op::constant || !names_[id].empty()) continue;
      batched_[id] = std::ranges::any_of(node.args, [&](int arg) { return batched_[arg]; });
      names_[id] = operation(node, batched_[id]);
    }
  }

  // Runtimes differ in what Min, Max and ReduceMax make of a NaN, so none of them decides that.
  std::string extreme(const Node& node) {
    const std::string a = number(node.args[0]);
    const std::string b = number(node.args[1]);
    const Node& second = nodes_[node.args[1]];
    std::string takes_b = file_.node(node.op == Op::min ? "Greater" : "Less", {a, b});
    const auto is_nan = [](float value) { return std::isnan(value); };
    if (second.op != Op::constant || std::ranges::any_of(second.values, is_nan))
      takes_b = file_.node("Or", {takes_b, file_.node("IsNaN", {b})});
    return file_.node("Where", {takes_b, b, a});
  }

  std::string row_max(const std::string& x) {
    const std::string nans = file_.node("Where", {file_.node("IsNaN", {x}), x, scalar(0)});
    return file_.node("Add", {file_.node("ReduceMax", {x}, {{"axes", 2}}), row_sum(nans)});
  }
  std::string row_sum(const std::string& x) { return file_.node("ReduceSum", {x, wholes({2})}); }

  std::string selection(const Node& node) {
    const Node& from = nodes_[node.args[0]];
    std::string row = as_row(number(node.args[0]), from);
    if (!node.is_alias()) {
      const std::string sources = file_.tensor(Type::int32, node.sources(), {node.size()});
      row = file_.node("Gather", {row, sources}, {{"axis", 2}});
    } else if (const int first = node.indices[0]; node.size() < from.size()) {
      row = file_.node("Slice", {row, wholes({first}), wholes({first + node.size()}), wholes({2})});
    }
    return from_row(row, node);
  }

  std::string lookup(const Node& node) {
    const Node& table = nodes_[node.args[0]];
    const std::string wanted = number(node.args[1]);
    const std::string from_zero =
        file_.node("Where", {file_.node("Greater", {wanted, scalar(0)}), wanted, scalar(0)});
    const std::string places = cast(
        file_.node("Min", {from_zero, scalar(static_cast<float>(table.size() - 1))}), Type::int64);
    if (!is_byte_table(table))
      return file_.node("Gather",
                        {file_.tensor(Type::float32, table.values, {table.size()}), places});
    const std::vector<std::uint8_t> bytes(table.values.begin(), table.values.end());
    return cast(file_.node("Gather", {file_.tensor(Type::uint8, bytes, {table.size()}), places}),
                Type::float32);
  }

  std::string operation(const Node& node, bool batched) {
    std::vector<std::string> args;
    switch (node.op) {
      case Op::square:
        return file_.node("Mul", {number(node.args[0]), number(node.args[0])});
      case Op::min:
      case Op::max:
        return extreme(node);
      case Op::row_sum:
        return row_sum(number(node.args[0]));
      case Op::row_max:
        return row_max(number(node.args[0]));
      case Op::view:
      case Op::gather:
        return selection(node);
      case Op::lookup:
        return lookup(node);
      case Op::concat:
        for (const int part : node.args)
          args.push_back(as_row(batched ? for_every_lane(part) : number(part), nodes_[part]));
        return from_row(file_.node("Concat", args, {{"axis", 2}}), node);
      default:
        for (const int arg : node.args)
          args.push_back(takes_condition(node.op, args.size()) ? truth(arg) : number(arg));
        return file_.node(operator_of(node.op), args);
    }
  }

  const Controller& controller_;
  const std::vector<Node>& nodes_;
  bool wide_;
  OnnxFile file_;
  std::vector<std::string> names_;  // By node, once it is computed.
  std::vector<bool> batched_;
};

}  // namespace

std::string onnx(const Controller& controller) {
  require_portable(controller);
  const graph::Function& step = controller.graph.function("step");
  Printer printer(controller);
  printer.input("observation", step.inputs[0], &controller.nameplate.inputs);
  printer.input("state", step.inputs[1]);
  printer.output("action", step.outputs[0], &controller.nameplate.actions);
  printer.alarms(step.outputs[2]);
  printer.output("next_state", step.outputs[1]);
  return printer.bytes(
      "One step of a controller, in the log's own units. Pass each next_state back as state; zeros "
      "are a reset. 'inlier export --onnx' also writes the model for a hand-over.");
}

std::string onnx_observer(const Controller& controller) {
  require_portable(controller);
  const graph::Function& observe = controller.graph.function("observe");
  Printer printer(controller);
  printer.input("observation", observe.inputs[0], &controller.nameplate.inputs);
  printer.input("state", observe.inputs[1]);
  printer.input("action", observe.inputs[2], &controller.nameplate.actions);
  printer.alarms(controller.graph.function("status").outputs[0]);
  printer.output("next_state", observe.outputs[0]);
  return printer.bytes(
      "Records a step at which someone else chose the action, so that the controller of the same "
      "fingerprint takes over from next_state without a bump.");
}

}  // namespace inlier::exports
