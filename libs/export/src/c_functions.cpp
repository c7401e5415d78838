// A graph's functions as C.
#include "c_functions.hpp"

#include <fmt/ranges.h>

#include <map>

#include "loop_printer.hpp"
#include "printing.hpp"

namespace inlier::exports {
namespace {

using graph::Node;
using graph::Op;

constexpr std::string_view kHelpers =
#include "helpers.h.in.inc"
    ;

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

class CDialect final : public Dialect {
 public:
  CDialect(const graph::Graph& graph, std::string name)
      : nodes_(graph.nodes()), name_(std::move(name)) {}

  std::string number(float value) override { return "(" + literal(value, "f") + ")"; }
  std::string operation(Op op, const std::array<std::string, 3>& args) override {
    return fmt::format(fmt::runtime(pattern_of(op)), args[0], args[1], args[2], name_);
  }
  std::string as_condition(const std::string& number) override {
    return fmt::format("({} != 0)", number);
  }
  std::string as_number(const std::string& condition) override {
    return fmt::format("({} ? 1.0f : 0.0f)", condition);
  }
  std::string as_index(const std::string& number, int last) override {
    return fmt::format("{}_place({}, {})", name_, number, last);
  }
  std::string remainder(const std::string& index, int divisor) override {
    return fmt::format("(({}) % {})", index, divisor);
  }

  std::string variable(int id, const std::string& index) override {
    return fmt::format("v{}[{}]", id, index);
  }
  std::string constant(int id, const std::string& index) override {
    const Node& node = nodes_[id];
    if (is_byte_table(node)) {
      const auto whole = [](float byte) { return std::to_string(static_cast<int>(byte)); };
      return fmt::format("(float){}[{}]", table(id, "unsigned char", node.values, whole), index);
    }
    const auto real = [](float value) { return literal(value, "f"); };
    return fmt::format("{}[{}]", table(id, "float", node.values, real), index);
  }
  std::string source(int id, const std::string& index) override {
    const auto whole = [](int value) { return std::to_string(value); };
    return fmt::format("{}[{}]", table(id, "long", nodes_[id].indices, whole), index);
  }

  std::string assignment(const std::vector<Loop>& loops, const std::string& target,
                         const std::string& value) override {
    std::string text = "  ";
    for (const auto& [counter, count] : loops)
      text += fmt::format("for ({0} = 0; {0} < {1}; ++{0}) ", counter, count);
    return fmt::format("{}{} = {};\n", text, target, value);
  }

  [[nodiscard]] std::string tables() const {
    std::string text;
    for (const auto& [id, table] : tables_) text += table;
    return text;
  }

 private:
  template <class Values, class Print>
  std::string table(int id, const char* type, const Values& values, Print print) {
    std::string name = fmt::format("{}_c{}", name_, id);
    if (!tables_.contains(id)) {
      tables_[id] = fmt::format("\nstatic const {} {}[{}] = {{\n  {}\n}};\n", type, name,
                                values.size(), wrapped_list(values, print, "  "));
    }
    return name;
  }

  const std::vector<Node>& nodes_;
  std::string name_;
  std::map<int, std::string> tables_;
};

std::string definition(const graph::Graph& graph, const graph::Function& function,
                       const std::string& symbol, Dialect& dialect) {
  const LoopPlan plan(graph, function);
  LoopPrinter printer(graph, plan, dialect);
  std::vector<std::string> parameters;
  std::string arrays;
  std::string body = "  (void)i, (void)j, (void)k;\n";
  for (const int id : function.inputs) {
    parameters.push_back(fmt::format("const float *v{}", id));
    if (!std::ranges::binary_search(plan.order, id)) body += fmt::format("  (void)v{};\n", id);
  }
  for (const int id : plan.order) {
    if (!plan.stored[id]) continue;
    arrays += fmt::format("  float v{}[{}];\n", id, graph.nodes()[id].size());
    body += printer.statement(id);
  }
  for (std::size_t i = 0; i < function.outputs.size(); ++i) {
    parameters.push_back(fmt::format("float *out{}", i));
    body += printer.copy(function.outputs[i], fmt::format("out{}", i));
  }
  return fmt::format("\nstatic inline void {}({}) {{\n{}  long i, j, k;\n{}}}\n", symbol,
                     fmt::join(parameters, ", "), arrays, body);
}

}  // namespace

std::string c_functions(const graph::Graph& graph, const std::vector<std::string>& functions,
                        const std::string& name) {
  CDialect dialect(graph, name);
  std::string text;
  for (const std::string& function : functions) {
    text += definition(graph, graph.function(function), fmt::format("{}_graph_{}", name, function),
                       dialect);
  }
  return filled(kHelpers, {{"name", name}}) + dialect.tables() + text;
}

std::string c_number(double value) { return literal(value, ""); }

}  // namespace inlier::exports
