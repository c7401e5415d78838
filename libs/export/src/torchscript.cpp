// Every value is [B, rows, cols], and a constant [1, rows, cols]. Logical results stay bool.
#include "inlier/export/torchscript.hpp"

#include <fmt/ranges.h>

#include <map>

#include "inlier/nn/script.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;

constexpr std::string_view kMembers =
#include "policy.py.in.inc"
    ;
constexpr std::string_view kInData =
#include "in_data.py.in.inc"
    ;

const char* pattern_of(Op op) {
  static const std::map<Op, const char*> patterns = {
      {Op::abs, "torch.abs({0})"},
      {Op::sqrt, "torch.sqrt({0})"},
      {Op::exp, "torch.exp({0})"},
      {Op::log, "torch.log({0})"},
      {Op::sin, "torch.sin({0})"},
      {Op::cos, "torch.cos({0})"},
      {Op::tanh, "torch.tanh({0})"},
      {Op::floor, "torch.floor({0})"},
      {Op::square, "{0} * {0}"},
      {Op::logical_not, "torch.logical_not({0})"},
      {Op::add, "{0} + {1}"},
      {Op::sub, "{0} - {1}"},
      {Op::mul, "{0} * {1}"},
      {Op::div, "{0} / {1}"},
      {Op::min, "torch.minimum({0}, {1})"},
      {Op::max, "torch.maximum({0}, {1})"},
      {Op::less, "{0} < {1}"},
      {Op::less_equal, "{0} <= {1}"},
      {Op::equal, "{0} == {1}"},
      {Op::logical_and, "torch.logical_and({0}, {1})"},
      {Op::logical_or, "torch.logical_or({0}, {1})"},
      {Op::where, "torch.where({0}, {1}, {2})"},
      {Op::matmul, "torch.matmul({0}, {1})"},
      {Op::row_sum, "{0}.sum(2, keepdim=True)"},
      {Op::row_max, "{0}.amax(2, keepdim=True)"}};
  return patterns.at(op);
}

class Printer {
 public:
  explicit Printer(const graph::Graph& graph) : graph_(graph), nodes_(graph.nodes()) {}

  void add_function(const std::string& name) {
    const graph::Function& function = graph_.function(name);
    std::string& text = script.source;
    text += fmt::format("\ndef graph_{}(self", name);
    for (const int id : function.inputs) text += fmt::format(", v{}: Tensor", id);
    text += fmt::format(") -> List[Tensor]:\n    batch = v{}.size(0)\n", function.inputs.at(0));
    for (const int id : graph_.needed_for(function.outputs)) {
      if (nodes_[id].op > Op::constant) text += fmt::format("    v{} = {}\n", id, expression(id));
    }
    text += fmt::format("    return [{}]\n", for_every_lane(function.outputs, false));
  }

  nn::Script script;

 private:
  std::string buffer(const char* kind, int id, Tensor tensor) {
    const std::string name = fmt::format("{}{}", kind, id);
    script.data.tensors[name] = std::move(tensor);
    return "self." + name;
  }

  std::string raw(int id) {
    const Node& node = nodes_[id];
    if (node.op != Op::constant) return fmt::format("v{}", id);
    return buffer("constant", id, Tensor::of(node.values, {1, node.rows, node.cols}));
  }
  std::string number(int id) { return raw(id) + (is_logical(nodes_[id].op) ? ".float()" : ""); }
  std::string truth(int id) { return raw(id) + (is_logical(nodes_[id].op) ? "" : ".ne(0)"); }

  [[nodiscard]] bool is_shared(int id) {
    if (!shared_.contains(id)) {
      const Node& node = nodes_[id];
      shared_[id] = node.op != Op::input && node.op != Op::concat &&
                    std::ranges::all_of(node.args, [&](int arg) { return is_shared(arg); });
    }
    return shared_[id];
  }

  std::string for_every_lane(const std::vector<int>& ids, bool flat) {
    std::vector<std::string> parts;
    parts.reserve(ids.size());
    for (const int id : ids) {
      parts.push_back(number(id) + (is_shared(id) ? ".expand(batch, -1, -1)" : "") +
                      (flat && nodes_[id].rows > 1
                           ? fmt::format(".reshape(-1, 1, {})", nodes_[id].size())
                           : ""));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  std::string selection(int id) {
    const Node& node = nodes_[id];
    const Node& from = nodes_[node.args[0]];
    std::string text = number(node.args[0]);
    if (from.rows > 1) text += fmt::format(".reshape(-1, 1, {})", from.size());
    if (!node.is_alias()) {
      const std::vector<int> sources = node.sources();
      text += fmt::format(
          ".index_select(2, {})",
          buffer("indices", id,
                 Tensor::of(std::vector<std::int64_t>(sources.begin(), sources.end()))));
    } else if (node.size() < from.size()) {
      text += fmt::format(".narrow(2, {}, {})", node.indices[0], node.size());
    }
    return text + shaped(node);
  }

  static std::string shaped(const Node& node) {
    return node.rows > 1 ? fmt::format(".reshape(-1, {}, {})", node.rows, node.cols) : "";
  }

  std::string lookup(const Node& node) {
    const Node& table = nodes_[node.args[0]];
    const std::string values =
        holds_bytes(table)
            ? buffer(
                  "bytes", node.args[0],
                  Tensor::of(std::vector<std::uint8_t>(table.values.begin(), table.values.end())))
            : raw(node.args[0]);
    return fmt::format("torch.take({}, torch.nan_to_num({}).clamp(0.0, {}.0).long()).float()",
                       values, number(node.args[1]), table.size() - 1);
  }

  std::string expression(int id) {
    const Node& node = nodes_[id];
    if (node.op == Op::view || node.op == Op::gather) return selection(id);
    if (node.op == Op::lookup) return lookup(node);
    if (node.op == Op::concat)
      return fmt::format("torch.cat([{}], 2){}", for_every_lane(node.args, true), shaped(node));
    // LibTorch's logical operations take any number as a truth.
    const bool takes_any =
        node.op == Op::logical_not || node.op == Op::logical_and || node.op == Op::logical_or;
    std::array<std::string, 3> args;
    for (std::size_t i = 0; i < node.args.size(); ++i) {
      const int arg = node.args[i];
      args.at(i) = takes_any ? raw(arg) : node.op == Op::where && i == 0 ? truth(arg) : number(arg);
    }
    return fmt::format(fmt::runtime(pattern_of(node.op)), args[0], args[1], args[2]);
  }

  const graph::Graph& graph_;
  const std::vector<Node>& nodes_;
  std::map<int, bool> shared_;  // Whether a node depends on no input, and so has no batch.
};

template <class Real>
Tensor offsets_of(const std::vector<Nameplate::Signal>& signals) {
  std::vector<Real> offsets;
  offsets.reserve(signals.size());
  for (const Nameplate::Signal& signal : signals)
    offsets.push_back(static_cast<Real>(signal.offset));
  return Tensor::of(offsets);
}

}  // namespace

std::string torchscript(const Controller& controller) {
  require_portable(controller);
  const Nameplate& nameplate = controller.nameplate;
  Printer printer(controller.graph);
  nn::Script& script = printer.script;
  const bool wide = nameplate.needs_float64();
  script.source = filled(kMembers, {{"real", wide ? "double" : "float"},
                                    {"inputs", std::to_string(nameplate.inputs.size())},
                                    {"actions", std::to_string(nameplate.actions.size())},
                                    {"window", std::to_string(controller.window())},
                                    {"state_size", std::to_string(controller.state_size())}});
  if (controller.graph.defines("in_data")) script.source += kInData;
  for (const char* function : {"step", "observe", "status", "act", "in_data"}) {
    if (controller.graph.defines(function)) printer.add_function(function);
  }
  const auto offsets = wide ? offsets_of<double> : offsets_of<float>;
  script.data.tensors.insert({{"input_offsets", offsets(nameplate.inputs)},
                              {"action_offsets", offsets(nameplate.actions)},
                              {"state", Tensor::of(std::vector<float>())},
                              {"alarms", Tensor::of(std::vector<std::int64_t>())}});
  script.data.texts = controller.to_archive().texts;
  script.data.texts.erase("graph");
  script.data.texts.erase("window");
  return nn::compile(script, controller.window());
}

}  // namespace inlier::exports
