// A graph's functions as C.
#include "c_functions.hpp"

#include <fmt/ranges.h>

#include <map>

#include "loop_plan.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;

template <class Real>
std::string literal(Real value, const char* suffix) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  std::string digits = fmt::format("{}", value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return digits + suffix;
}

// {0}, {1} and {2} are the arguments, and {3} is the name. A condition is an int, and the rest
// float.
const char* pattern_of(Op op) {
  static const std::map<Op, const char*> patterns = {
      {Op::abs, "fabsf({0})"},          {Op::sqrt, "sqrtf({0})"},
      {Op::exp, "expf({0})"},           {Op::log, "logf({0})"},
      {Op::sin, "sinf({0})"},           {Op::cos, "cosf({0})"},
      {Op::tanh, "tanhf({0})"},         {Op::floor, "floorf({0})"},
      {Op::square, "{3}_square({0})"},  {Op::logical_not, "(!{0})"},
      {Op::add, "({0} + {1})"},         {Op::sub, "({0} - {1})"},
      {Op::mul, "({0} * {1})"},         {Op::div, "({0} / {1})"},
      {Op::min, "{3}_min({0}, {1})"},   {Op::max, "{3}_max({0}, {1})"},
      {Op::less, "({0} < {1})"},        {Op::less_equal, "({0} <= {1})"},
      {Op::equal, "({0} == {1})"},      {Op::logical_and, "({0} && {1})"},
      {Op::logical_or, "({0} || {1})"}, {Op::where, "({0} ? {1} : {2})"}};
  return patterns.at(op);
}

// An element of a node: each part is a loop's counter, or "0".
struct Place {
  std::string row;
  std::string col;
};

std::string scaled(const std::string& index, int factor) {
  if (index == "0" || factor == 0) return "0";
  return factor == 1 ? index : fmt::format("{} * {}", index, factor);
}

std::string added(std::vector<std::string> terms) {
  std::erase(terms, "0");
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

class Printer {
 public:
  Printer(const graph::Graph& graph, std::string name)
      : graph_(graph), nodes_(graph.nodes()), name_(std::move(name)) {}

  std::string function(const std::string& called) {
    const graph::Function& function = graph_.function(called);
    const LoopPlan plan(graph_, function);
    stored_ = plan.stored;
    std::vector<std::string> parameters;
    std::string arrays;
    std::string body = "  (void)r, (void)c, (void)k;\n";
    for (const int id : function.inputs) {
      parameters.push_back(fmt::format("const float *v{}", id));
      if (!std::ranges::binary_search(plan.order, id)) body += fmt::format("  (void)v{};\n", id);
    }
    for (const int id : plan.order) {
      if (!stored_[id]) continue;
      arrays += fmt::format("  float v{}[{}];\n", id, nodes_[id].size());
      body += statement(id);
    }
    for (std::size_t i = 0; i < function.outputs.size(); ++i) {
      parameters.push_back(fmt::format("float *out{}", i));
      body += copy(function.outputs[i], fmt::format("out{}", i), 0);
    }
    return fmt::format("\nstatic inline void {}_graph_{}({}) {{\n{}  long r, c, k;\n{}}}\n", name_,
                       called, fmt::join(parameters, ", "), arrays, body);
  }

  [[nodiscard]] std::string tables() const {
    std::string text;
    for (const auto& [id, table] : tables_) text += table;
    return text;
  }

 private:
  static Place counters(const Node& node) {
    return {node.rows > 1 ? "r" : "0", node.cols > 1 ? "c" : "0"};
  }

  static std::string loops(const Node& node) {
    std::string text = "  ";
    if (node.rows > 1) text += fmt::format("for (r = 0; r < {}; ++r) ", node.rows);
    if (node.cols > 1) text += fmt::format("for (c = 0; c < {}; ++c) ", node.cols);
    return text;
  }

  static std::string number_of(const Node& node, const Place& at) {
    return added({scaled(node.rows > 1 ? at.row : "0", node.cols), node.cols > 1 ? at.col : "0"});
  }

  template <class Values, class Print>
  std::string table(int id, const char* type, const Values& values, Print print) {
    std::string name = fmt::format("{}_c{}", name_, id);
    if (tables_.contains(id)) return name;
    std::string& text = tables_[id];
    text = fmt::format("\nstatic const {} {}[{}] = {{", type, name, values.size());
    std::size_t line = 0;
    for (const auto value : values) {
      if (line == 0 || text.size() - line > 100) line = (text += "\n ").size();
      text += " " + print(value) + ",";
    }
    text += "\n};\n";
    return name;
  }

  // Element number `index` of a node that is not folded into an expression.
  std::string read(int id, const std::string& index) {
    constexpr int kWorthBytes = 1024;
    const Node& node = nodes_[id];
    if (node.op == Op::view) {
      const std::string whole = "(" + index + ")";
      if (node.is_alias())
        return read(node.args[0], added({std::to_string(node.indices[0]), index}));
      return value(id, {fmt::format("({} / {})", whole, node.cols),
                        fmt::format("({} % {})", whole, node.cols)});
    }
    if (node.op != Op::constant) return fmt::format("v{}[{}]", id, index);
    if (std::ranges::count(node.values, node.values[0]) == node.size())
      return "(" + literal(node.values[0], "f") + ")";
    if (node.size() >= kWorthBytes && holds_bytes(node)) {
      const auto whole = [](float byte) { return std::to_string(static_cast<int>(byte)); };
      return fmt::format("(float){}[{}]", table(id, "unsigned char", node.values, whole), index);
    }
    const auto real = [](float number) { return literal(number, "f"); };
    return fmt::format("{}[{}]", table(id, "float", node.values, real), index);
  }

  [[nodiscard]] bool is_folded(int id) const {
    return graph::is_elementwise(nodes_[id].op) && !stored_[id];
  }

  std::string value(int id, const Place& at) {
    const Node& node = nodes_[id];
    if (is_folded(id)) return computed(id, at);
    if (node.op != Op::view) return read(id, number_of(node, at));
    return read(node.args[0], added({std::to_string(node.indices[0]),
                                     scaled(node.rows > 1 ? at.row : "0", node.indices[1]),
                                     scaled(node.cols > 1 ? at.col : "0", node.indices[2])}));
  }

  std::string condition(int id, const Place& at) {
    if (is_folded(id) && graph::is_logical(nodes_[id].op)) return expression(id, at);
    return fmt::format("({} != 0)", value(id, at));
  }

  std::string expression(int id, const Place& at) {
    const Node& node = nodes_[id];
    const bool takes_conditions =
        node.op == Op::logical_not || node.op == Op::logical_and || node.op == Op::logical_or;
    std::array<std::string, 3> args;
    for (std::size_t i = 0; i < node.args.size(); ++i) {
      const bool is_condition = takes_conditions || (node.op == Op::where && i == 0);
      args.at(i) = is_condition ? condition(node.args[i], at) : value(node.args[i], at);
    }
    return fmt::format(fmt::runtime(pattern_of(node.op)), args[0], args[1], args[2], name_);
  }

  std::string computed(int id, const Place& at) {
    const std::string text = expression(id, at);
    return graph::is_logical(nodes_[id].op) ? fmt::format("({} ? 1.0f : 0.0f)", text) : text;
  }

  std::string copy(int id, const std::string& to, int first) {
    const Node& node = nodes_[id];
    const Place at = counters(node);
    return fmt::format("{}{}[{}] = {};\n", loops(node), to,
                       added({std::to_string(first), number_of(node, at)}), value(id, at));
  }

  // `k` runs along what is summed over. It is the outer loop of a product, which then vectorises.
  std::string statement(int id) {
    const Node& node = nodes_[id];
    const Node& first = nodes_[node.args[0]];
    const Place at = counters(node);
    const std::string own = fmt::format("v{}[{}]", id, number_of(node, at));
    const auto set = [&](const std::string& to) {
      return fmt::format("{}{} = {};\n", loops(node), own, to);
    };
    const auto fold = [&](const std::string& start, const std::string& to) {
      return set(start) + fmt::format("  for (k = 0; k < {}; ++k)", first.cols) + set(to).substr(1);
    };
    switch (node.op) {
      case Op::matmul: {
        const std::string left = value(node.args[0], {at.row, "k"});
        return fold("0",
                    fmt::format("{} + {} * {}", own, left, value(node.args[1], {"k", at.col})));
      }
      case Op::row_sum:
        return fold("0", fmt::format("{} + {}", own, value(node.args[0], {at.row, "k"})));
      case Op::row_max:
        return fold("-INFINITY",
                    fmt::format("{}_max({}, {})", name_, own, value(node.args[0], {at.row, "k"})));
      case Op::gather: {
        const auto whole = [](int index) { return std::to_string(index); };
        return set(read(node.args[0], fmt::format("{}[{}]", table(id, "long", node.indices, whole),
                                                  number_of(node, at))));
      }
      case Op::lookup:
        return set(read(node.args[0], fmt::format("{}_place({}, {})", name_,
                                                  value(node.args[1], at), first.size() - 1)));
      case Op::concat: {
        std::string text;
        int written = 0;
        for (const int part : node.args) {
          text += copy(part, fmt::format("v{}", id), written);
          written += nodes_[part].size();
        }
        return text;
      }
      default:
        return set(computed(id, at));
    }
  }

  const graph::Graph& graph_;
  const std::vector<Node>& nodes_;
  std::string name_;
  std::vector<bool> stored_;
  std::map<int, std::string> tables_;
};

}  // namespace

std::string c_functions(const graph::Graph& graph, const std::vector<std::string>& functions,
                        const std::string& name) {
  Printer printer(graph, name);
  std::string text;
  for (const std::string& function : functions) text += printer.function(function);
  return printer.tables() + text;
}

std::string c_number(double value) { return literal(value, ""); }

}  // namespace inlier::exports
